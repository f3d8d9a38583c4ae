import { withBoxLock } from "../../box/cli/box-lock.ts";
import { refuseMissingWalls } from "../../box/cli/open-host.ts";
import { readInstalled, readSetupFile } from "../../box/control/installed.ts";
import { installedFrom } from "../../box/control/launch.ts";
import { PATHS } from "../../box/paths.ts";
import { agrees, canAsk } from "../../cli/ask.ts";
import { note } from "../../cli/output.ts";
import { confirmHarness } from "../../harness/cli/status.ts";
import { Failure } from "../../lib/failure.ts";
import { DamagedRecord } from "../../lib/record.ts";
import { installedSchema } from "../../policy/installed.ts";
import { boxFolder, defaultSettings, readBoxFiles, refuseImpossibleLimits, settingsFile } from "../box-files.ts";
import type { InstallOptions, Opened } from "./install-files.ts";
import { putWithoutPrevious } from "./put-in-force.ts";

/**
 * If the record of the installed walls is damaged, makes it again from the owner's files. There is nothing to compare
 * them with, so the owner must agree to all of them. Gives whether it did.
 */
export async function recoverWalls({ engine, home, box }: Opened, options: InstallOptions): Promise<boolean> {
  const damage = await readInstalled(engine, box.name).catch((error) => error);
  if (!(damage instanceof DamagedRecord)) return false;
  return withBoxLock(home, box.name, async () => {
    const host = { engine, home, facts: await engine.facts(), mayInstall: false };
    const folder = boxFolder(home, box.name);
    const { walls, settings = settingsFile(folder, defaultSettings(home)) } = readBoxFiles(folder);
    const lastApplied = await readSetupFile(engine, box.name, PATHS.wallsCopy);
    if (!walls) {
      const next = `Write ${folder}/walls.toml, then apply it. Above is the box's copy of the one that was last applied.`;
      throw new Failure(`${damage.message} Your walls.toml is missing too.`, { output: lastApplied, next });
    }
    refuseImpossibleLimits(walls, host.facts);
    refuseMissingWalls(host, { walls: walls.value, path: walls.path });
    const installed = installedFrom(host, box.name, { walls, settings });

    const comparison =
      walls.text === lastApplied ? "is as it was last applied" : "may differ from what was last applied";
    note(`${damage.message} ${walls.path} ${comparison}.`);
    if (!(await agrees(`Recreate the record from the files in ${folder}?`, options.yes)))
      throw new Failure("Nothing was applied.", {
        next: canAsk() ? undefined : "To confirm without a terminal, add --yes.",
      });
    await confirmHarness(home, installedSchema.shape.harness.parse(undefined), installed.harness, options);
    await putWithoutPrevious(host, box, { installed, wallsText: walls.text });
    return true;
  });
}
