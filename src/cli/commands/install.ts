import type { Command } from "commander";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { homeOf } from "../../config/home.ts";
import { changesBetween } from "../../walls/changes.ts";
import { isLooser } from "../../walls/loosening.ts";
import { answerProposal, readProposal } from "../box-proposals.ts";
import { checkedBoxName } from "../choose-box.ts";
import { type InstallOptions, installFiles } from "../install/install-files.ts";
import { proposedWalls } from "../install/proposed-walls.ts";
import { settingsOf } from "../installed-files.ts";
import { commandFor, openBox, openRunningBox } from "../open-box.ts";
import { note, say, sayJson } from "../output.ts";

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
    .option("--json", "print JSON")
    .action(install);
}
