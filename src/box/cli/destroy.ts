import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { listLosses } from "../../backups/cli/losses.ts";
import { answerTo, canAsk } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { boxFolder } from "../../config/box-files.ts";
import { sendLastBeat } from "../../heartbeat/cli/last-beat.ts";
import { Failure } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { removeBox } from "../control/take-down.ts";
import { savedImageRepository } from "../names.ts";
import { withBoxLock } from "./box-lock.ts";
import { checkedBoxName } from "./choose-box.ts";
import { commandFor, openBox } from "./open-box.ts";

/** Anything else that the owner keeps in the folder stays. */
function removeConfig(folder: string): void {
  for (const name of ["walls.toml", "box.toml"]) rmSync(join(folder, name), { force: true });
  orElse(() => rmdirSync(folder), undefined);
}

async function destroy(options: BoxOptions): Promise<void> {
  const { engine, home, box } = await openBox(options);
  if (!options.yes) {
    const losses = (await listLosses(engine, box)).map((loss) => `\n  - ${loss}`).join("");
    const keep = `To keep any of it, first run ${commandFor(box.name, "pull")} or ${commandFor(box.name, "snapshots export FILE")}.`;
    const warning = `Destroying "${box.name}" permanently deletes:${losses}\n${keep}`;
    if (!canAsk())
      throw new Failure(warning, { next: `If you are sure, run ${commandFor(box.name, "destroy --yes")}.` });
    note(warning);
    const answer = await answerTo("Type the box's name to confirm.");
    if (answer?.trim().normalize("NFC") !== box.name) throw new Failure("Nothing was destroyed.");
  }
  // The name comes from a label, and is about to be part of a path.
  const folder = boxFolder(home, checkedBoxName(box.name));
  await sendLastBeat(engine, box);
  await withBoxLock(home, box.name, () => removeBox(engine, box.name));
  for (const image of await engine.images.list(savedImageRepository(box.name))) await engine.images.remove(image);
  removeConfig(folder);
  if (options.json) sayJson({ name: box.name, state: "destroyed" });
  else say(`The box "${box.name}" is destroyed.`);
}

export function define(command: Command): void {
  command.option("-y, --yes", "do not ask for confirmation").action(destroy);
}
