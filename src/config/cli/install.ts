import type { Command } from "commander";
import { checkedBoxName } from "../../box/cli/choose-box.ts";
import { commandFor, openBox, openRunningBox } from "../../box/cli/open-box.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { changesBetween } from "../../lib/changes.ts";
import { isLooser } from "../../policy/loosening.ts";
import { answerProposal, readProposal } from "../../proposals/cli/box-proposals.ts";
import { proposedWalls } from "../../proposals/cli/proposed-walls.ts";
import { boxFolder, readBoxFiles } from "../box-files.ts";
import { homeOf } from "../home.ts";
import { type InstallOptions, installFiles } from "./install-files.ts";
import { settingsOf } from "./installed-files.ts";

async function install(id: string | undefined, options: InstallOptions): Promise<void> {
  // A wrong file is named even when no engine answers.
  if (options.box !== undefined) readBoxFiles(boxFolder(homeOf(process.env), checkedBoxName(options.box)));
  const opened = await (id === undefined ? openBox(options) : openRunningBox(options, ["warden"]));
  const { engine, box } = opened;
  const proposal = id === undefined ? undefined : await readProposal(engine, box, id);
  const { files, previous, installed, changes } = await installFiles(opened, options, (own, { walls }) =>
    proposal ? { ...own, walls: proposedWalls(proposal, own.walls, walls) } : own,
  );
  if (proposal) await answerProposal(engine, box, proposal, "installed");

  const settings = changesBetween(settingsOf(previous), settingsOf(installed));
  if (installed.project.image !== files.settings.value.project.image)
    note(`Apply box.toml's image with ${commandFor(box.name, "rebuild")}.`);
  if (options.json) return sayJson({ name: box.name, looser: isLooser(changes), changes: [...changes, ...settings] });
  for (const { key, from, to } of settings) say(`${key}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`);
  say(`Installed ${files.walls.path}${changes.length + settings.length === 0 ? ", with no setting changed" : ""}.`);
}

export function define(command: Command): void {
  command
    .argument("[id]", "a proposal of the agent's, in place of your own edit")
    .option("-y, --yes", "agree to the change that is shown")
    .option("--unevaluated", "agree to a harness that no eval has shipped")
    .action(install);
}
