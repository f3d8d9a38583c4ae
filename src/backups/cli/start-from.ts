import { resolve } from "node:path";
import { checkedBoxName } from "../../box/cli/choose-box.ts";
import { openHost } from "../../box/cli/open-host.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { defaultSettings } from "../../config/box-files.ts";
import { resolveHome } from "../../config/home.ts";
import { usageFailure } from "../../lib/failure.ts";
import { readDescription } from "./archive-file.ts";
import { startFromSnapshot } from "./new-box.ts";

/** `start --from`. */
export async function startFromArchive(typed: string, options: BoxOptions & { repo?: string }): Promise<void> {
  if (options.repo !== undefined) throw usageFailure("An archive has its own repository.", "Leave out --repo.");
  const archive = resolve(typed);
  const { name, snapshot, model, packages } = await readDescription(archive);
  const settings = { ...defaultSettings(resolveHome(process.env)), model, packages };
  const newBox = { name: checkedBoxName(options.box ?? name), snapshot, origin: { archive }, settings };
  const started = await startFromSnapshot(await openHost(options), newBox);
  if (options.json) return sayJson({ ...started, snapshot });
  say(`The box "${started.name}" is running, restored from the snapshot ${snapshot}.`);
  say(`Archives do not include walls, logins or the task. Review ${started.wallsFile}, and set repository.url there.`);
}
