import { runLongCommand } from "../../box/cli/box-lock.ts";
import type { OpenBox } from "../../box/cli/open-box.ts";
import { readInstalled, readSetupFile } from "../../box/control/installed.ts";
import { PATHS } from "../../box/paths.ts";
import { requireAgreement } from "../../cli/ask.ts";
import { note } from "../../cli/output.ts";
import { confirmHarness } from "../../harness/cli/status.ts";
import { Failure } from "../../lib/failure.ts";
import { DamagedRecord } from "../../lib/record.ts";
import { installedSchema } from "../../policy/installed.ts";
import { boxFolder, defaultSettings, readBoxFiles, settingsFile } from "../box-files.ts";
import type { InstallOptions } from "./install-files.ts";
import { planInstall, putWithoutPrevious } from "./put-in-force.ts";

/**
 * If the record of the installed walls is damaged, makes it again from the owner's files. There is nothing to compare
 * them with, so the owner must agree to all of them. Gives whether it did.
 */
export async function recoverWalls(opened: OpenBox, options: InstallOptions): Promise<boolean> {
  const { engine, home, box } = opened;
  const damage = await readInstalled(engine, box.name).catch((error) => error);
  if (!(damage instanceof DamagedRecord)) return false;
  const left = "The record may be there again, but the walls have not been checked.";
  return runLongCommand({ engine, home, box: box.name, activity: "applying", left }, async () => {
    const folder = boxFolder(home, box.name);
    const { walls, settings = settingsFile(folder, defaultSettings(home)) } = readBoxFiles(folder);
    const lastApplied = await readSetupFile(engine, box.name, PATHS.wallsCopy);
    if (!walls) {
      const next = `Write ${folder}/walls.toml, then apply it. Above is the box's copy of the one that was last applied.`;
      throw new Failure(`${damage.message} Your walls.toml is missing too.`, { output: lastApplied, next });
    }
    const { host, installed } = await planInstall(opened, { walls, settings });

    const comparison =
      walls.text === lastApplied ? "is as it was last applied" : "may differ from what was last applied";
    note(`${damage.message} ${walls.path} ${comparison}.`);
    await requireAgreement(`Recreate the record from the files in ${folder}?`, options.yes, "Nothing was applied.");
    await confirmHarness(home, installedSchema.shape.harness.parse(undefined), installed.harness, options);
    await putWithoutPrevious(host, box, { installed, wallsText: walls.text });
    return true;
  });
}
