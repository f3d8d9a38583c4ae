// `rebuild --devcontainer`.
import { existsSync } from "node:fs";
import type { Host } from "../../box/control/host.ts";
import { requireAgreement } from "../../cli/ask.ts";
import { note } from "../../cli/output.ts";
import { saveFile } from "../../config/box-files.ts";
import { type Settings, settingsSchema } from "../../config/settings.ts";
import { listPackages } from "../../config/stacks.ts";
import { setInToml } from "../../config/toml-edit.ts";
import { parseToml, readOwnerText, type TomlFile } from "../../config/toml-file.ts";
import { Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { readDevcontainer } from "../read.ts";
import { consentQuestion, makeImage, noteIgnored } from "./make-image.ts";

type Target = { source: string; installed: Installed; settings: TomlFile<Settings> };

/** Builds what the checkout's devcontainer.json describes now, and saves the result in box.toml as `project.image`. */
export async function rebuildImage(host: Host, { source, installed, settings }: Target, yes?: boolean) {
  const found = existsSync(source) ? await readDevcontainer(source) : undefined;
  if (found) {
    note(`Using ${found.path}.`);
    noteIgnored(found.ignored);
  }
  if (!found?.recipe) {
    const cause = found ? "It gives no image." : "The box was not made from a checkout that has a devcontainer.json.";
    throw new Failure(`${cause} Nothing was rebuilt.`, { next: "Correct that, or leave out --devcontainer." });
  }
  // Asked each time, since the agent's commits may have reached the checkout.
  await requireAgreement(
    consentQuestion(found.recipe),
    yes,
    "The image is built outside the walls. Nothing was rebuilt.",
  );
  const { walls, extraCa } = installed;
  const image = await makeImage(host, found, found.recipe, { walls, extraCa, packages: listPackages(settings.value) });
  // The owner may have edited the file during the build.
  const text = readOwnerText(settings.path) ?? settings.text;
  const file = parseToml(settings.path, setInToml(text, ["project", "image"], image), settingsSchema);
  saveFile(file);
  return file.value;
}
