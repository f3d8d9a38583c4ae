import { withBoxLock } from "../../box/cli/box-lock.ts";
import { refuseMissingWalls } from "../../box/cli/open-host.ts";
import { installedFrom } from "../../box/control/launch.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { agrees, canAsk } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say } from "../../cli/output.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { confirmHarness } from "../../harness/cli/status.ts";
import { Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import type { WallChange } from "../../policy/loosening.ts";
import { ANSWER_PROPOSAL } from "../../proposals/proposal.ts";
import {
  type BoxFiles,
  boxFolder,
  readBoxFiles,
  refuseImpossibleLimits,
  saveFile,
  saveIfMissing,
} from "../box-files.ts";
import type { Home } from "../home.ts";
import { listWallChanges } from "./changes.ts";
import { describeChanges } from "./describe-changes.ts";
import { installedFiles, requirePrevious } from "./installed-files.ts";
import { applyInstalled } from "./put-in-force.ts";

export type InstallOptions = BoxOptions & { unevaluated?: boolean; keepWalls?: boolean };
export type Opened = { engine: Engine; home: Home; box: Box };

async function confirmWalls(box: string, changes: WallChange[], options: InstallOptions): Promise<void> {
  if (changes.length === 0) return;
  (options.json ? note : say)(describeChanges(changes).join("\n"));
  if (await agrees(`Apply this to "${box}"?`, options.yes)) return;
  throw new Failure("Nothing was changed.", {
    next: canAsk() ? undefined : "To confirm without a terminal, add --yes.",
  });
}

/**
 * The one way by which a box's walls or settings change. `edit` is given the owner's files. What it returns is shown,
 * agreed to and applied from memory, so a file that changes meanwhile changes nothing.
 */
export function installFiles(
  { engine, home, box }: Opened,
  options: InstallOptions,
  edit: (own: BoxFiles, previous: Installed) => BoxFiles = (own) => own,
) {
  return withBoxLock(home, box.name, async () => {
    const host = { engine, home, facts: await engine.facts(), mayInstall: false };
    const found = readBoxFiles(boxFolder(home, box.name));
    const previous = await requirePrevious(engine, box.name);
    const fallback = installedFiles(home, previous);
    const own = {
      walls: (!options.keepWalls && found.walls) || fallback.walls,
      settings: found.settings ?? fallback.settings,
    };
    const files = edit(own, previous.installed);
    refuseImpossibleLimits(files.walls, host.facts);
    refuseMissingWalls(host, { walls: files.walls.value, path: files.walls.path });
    const fresh = installedFrom(host, box.name, files, previous.installed);
    const installed = options.keepWalls ? { ...fresh, extraCa: previous.installed.extraCa } : fresh;

    const changes = listWallChanges(previous.installed, installed);
    await confirmWalls(box.name, changes, options);
    await confirmHarness(home, previous.installed.harness, installed.harness, options);
    await applyInstalled(host, box, previous, { installed, wallsText: files.walls.text });

    for (const kind of ["walls", "settings"] as const) {
      if (files[kind] === own[kind]) saveIfMissing(files[kind]);
      else {
        saveFile({ path: `${own[kind].path}.bak`, text: own[kind].text });
        saveFile(files[kind]);
      }
    }
    if (changes.length > 0 && box.state !== "stopped") await callWarden(engine, box.name, ANSWER_PROPOSAL, {});
    return { files, previous: previous.installed, installed, changes };
  });
}
