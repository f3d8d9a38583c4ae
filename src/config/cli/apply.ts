import type { Command } from "commander";
import { checkedBoxName } from "../../box/cli/choose-box.ts";
import { commandFor, openBox, openRunningBox } from "../../box/cli/open-box.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { changesBetween } from "../../lib/changes.ts";
import { isLooser } from "../../policy/loosening.ts";
import { answerProposal, readProposal } from "../../proposals/cli/box-proposals.ts";
import { proposedWalls } from "../../proposals/cli/proposed-walls.ts";
import { shownSetting } from "../../secrets/project-env.ts";
import { boxFolder, readBoxFiles } from "../box-files.ts";
import { resolveHome } from "../home.ts";
import { type InstallOptions, installFiles } from "./install-files.ts";
import { extractSettings } from "./installed-files.ts";
import { recoverWalls } from "./recover-walls.ts";

/** Prints what `installFiles` changed, and names the files that the changes came from. */
export function reportApplied(
  { files, previous, installed, changes }: Awaited<ReturnType<typeof installFiles>>,
  options: InstallOptions,
) {
  const { name } = installed;
  const settings = changesBetween(extractSettings(previous), extractSettings(installed)).map(({ key, from, to }) => ({
    key,
    from: shownSetting(key, from),
    to: shownSetting(key, to),
  }));
  const hasNewImage = installed.project.image !== files.settings.value.project.image;
  if (hasNewImage) note(`The new project.image takes effect when you run ${commandFor(name, "rebuild")}.`);
  if (options.json) return sayJson({ name, looser: isLooser(changes), changes: [...changes, ...settings] });
  for (const { key, from, to } of settings) say(`${key}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`);
  const hasNewSettings = settings.length > 0 || changesBetween(previous.harness, installed.harness).length > 0;
  const paths = [changes.length > 0 && files.walls.path, hasNewSettings && files.settings.path].filter(Boolean);
  say(paths.length > 0 ? `Applied the changes in ${paths.join(" and ")}.` : `No setting changed in "${name}".`);
}

async function apply(id: string | undefined, options: InstallOptions): Promise<void> {
  // A wrong file is named even when no engine answers.
  if (options.box !== undefined) readBoxFiles(boxFolder(resolveHome(process.env), checkedBoxName(options.box)));
  const opened = await (id === undefined ? openBox(options) : openRunningBox(options, ["warden"]));
  const { engine, box } = opened;
  if (id === undefined && (await recoverWalls(opened, options))) {
    // What was in force is unknown, so this counts as looser.
    if (options.json) return sayJson({ name: box.name, looser: true, changes: [], recovered: true });
    return say(`The walls of "${box.name}" are applied again.`);
  }
  const proposal = id === undefined ? undefined : await readProposal(engine, box, id);
  const result = await installFiles(opened, options, (own, { walls }) =>
    proposal ? { ...own, walls: proposedWalls(proposal, own.walls, walls) } : own,
  );
  if (proposal) await answerProposal(engine, box, proposal, "installed");
  reportApplied(result, options);
}

export const addApplyOptions = (command: Command) =>
  command
    .option("-y, --yes", "accept the change without asking")
    .option("--unevaluated", "accept a harness that has not passed an eval");

export function define(command: Command): void {
  addApplyOptions(command)
    .argument("[id]", "apply this proposal from the agent instead of your own edits")
    .action(apply);
}
