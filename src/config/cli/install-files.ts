import { runLongCommand } from "../../box/cli/box-lock.ts";
import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { requireAgreement } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say } from "../../cli/output.ts";
import { confirmHarness } from "../../harness/cli/status.ts";
import { fitPodIfAny } from "../../kubernetes/cli/if-any.ts";
import { changesBetween } from "../../lib/changes.ts";
import type { Installed } from "../../policy/installed.ts";
import type { WallChange } from "../../policy/loosening.ts";
import { ANSWER_PROPOSAL } from "../../proposals/proposal.ts";
import { protectSettings } from "../../secrets/cli/protect-settings.ts";
import { type BoxFiles, boxFolder, readBoxFiles, saveFile, saveIfMissing } from "../box-files.ts";
import { describeChanges, listWallChanges } from "./changes.ts";
import { type Configuration, extractSettings, installedFiles, requireInForce } from "./installed-files.ts";
import { applyInstalled, planInstall } from "./put-in-force.ts";
import { unfinishedApply } from "./unfinished-apply.ts";

export type InstallOptions = BoxOptions & { unevaluated?: boolean; keepWalls?: boolean };

async function confirmWalls(box: string, changes: WallChange[], options: InstallOptions): Promise<void> {
  if (changes.length === 0) return;
  (options.json ? note : say)(describeChanges(changes).join("\n"));
  await requireAgreement(`Apply this to "${box}"?`, options.yes, "Nothing was changed.");
}

type Edit = (own: BoxFiles, previous: Installed) => BoxFiles;

async function planFrom(previous: Configuration, opened: OpenBox, options: InstallOptions, edit: Edit) {
  const found = readBoxFiles(boxFolder(opened.home, opened.box.name));
  const fallback = installedFiles(opened.home, previous);
  const own = {
    walls: (!options.keepWalls && found.walls) || fallback.walls,
    settings: found.settings ?? fallback.settings,
  };
  const files = edit(own, previous.installed);
  const { host, installed: fresh } = await planInstall(opened, files, previous.installed);
  const installed = options.keepWalls ? { ...fresh, extraCa: previous.installed.extraCa } : fresh;
  return { previous, own, files, host, installed };
}

/** A repeat of an apply that was cut short starts from where that one did. Any other starts from what is in force. */
async function plan(opened: OpenBox, options: InstallOptions, edit: Edit) {
  const inForce = await requireInForce(opened.engine, opened.box.name);
  const replaced = unfinishedApply(opened.home, opened.box.name).read();
  const repeat = replaced && (await planFrom(replaced, opened, options, edit).catch(() => undefined));
  const chosen = (each: Installed) => ({ walls: each.walls, extraCa: each.extraCa, settings: extractSettings(each) });
  const isRepeat = repeat && changesBetween(chosen(repeat.installed), chosen(inForce.installed)).length === 0;
  return isRepeat ? repeat : planFrom(inForce, opened, options, edit);
}

/**
 * The one way by which a box's walls or settings change. `edit` is given the owner's files. What it returns is shown,
 * agreed to and applied from memory, so a file that changes meanwhile changes nothing.
 */
export function installFiles(opened: OpenBox, options: InstallOptions, edit: Edit = (own) => own) {
  const { engine, home, box } = opened;
  const unfinished = unfinishedApply(home, box.name);
  let left = "Nothing was changed.";
  return runLongCommand({ engine, home, box: box.name, activity: "applying", left: () => left }, async () => {
    const { previous, own, files, host, installed } = await plan(opened, options, edit);
    const changes = listWallChanges(previous.installed, installed);
    await confirmWalls(box.name, changes, options);
    await confirmHarness(home, previous.installed.harness, installed.harness, options);
    await fitPodIfAny(host, installed.walls, { mayShrink: false });
    unfinished.begin(previous);
    left = "The change may be in force already, but it has not been checked.";
    await applyInstalled(host, box, previous, { installed, wallsText: files.walls.text });

    for (const kind of ["walls", "settings"] as const) {
      if (files[kind] === own[kind]) saveIfMissing(files[kind]);
      else {
        saveFile({ path: `${own[kind].path}.bak`, text: own[kind].text });
        saveFile(files[kind]);
      }
    }
    protectSettings(files.settings, previous.installed.project.env);
    if (changes.length > 0 && box.state !== "stopped") await callWarden(engine, box.name, ANSWER_PROPOSAL, {});
    unfinished.end();
    await fitPodIfAny(host, installed.walls, { mayShrink: true });
    if (box.state === "stopped") note(`The box is stopped. Start it with ${commandFor(box.name, "start")}.`);
    return { files, previous: previous.installed, installed, changes };
  });
}
