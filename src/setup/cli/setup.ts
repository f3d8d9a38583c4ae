import type { Command } from "commander";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { openRunningBox } from "../../box/cli/open-box.ts";
import { surroundings } from "../../box/control/launch.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { boxFolder, readBoxFiles, saveIfMissing } from "../../config/box-files.ts";
import { installedFiles, requireInForce } from "../../config/cli/installed-files.ts";
import { COMMANDS_STEP, hasCommands } from "../control/commands-step.ts";
import { launchAndSetUp } from "./launch-and-set-up.ts";

async function setup(options: BoxOptions): Promise<void> {
  const { engine, home, box } = await openRunningBox(options, ["box"]);
  const { name, source } = box;
  const host = { engine, home, facts: await engine.facts(), mayInstall: false };
  const left = "The set-up is not finished.";
  const { steps, project } = await runLongCommand({ engine, home, box: name, activity: "applying", left }, async () => {
    const previous = await requireInForce(engine, name);
    const settings = readBoxFiles(boxFolder(home, name)).settings ?? installedFiles(home, previous).settings;
    saveIfMissing(settings);
    // The owner may just have corrected them. All other edits wait for `apply`.
    const { on_create, on_start } = settings.value.project;
    const project = { ...previous.installed.project, on_create, on_start };
    const installed = { ...previous.installed, ...surroundings(host, previous.installed), project };
    const launch = { installed, wallsText: previous.wallsText, previous, source };
    return launchAndSetUp(host, launch, { settingsPath: settings.path, isAskedFor: true });
  });
  const succeeded = !steps.some(({ id, status }) => id === COMMANDS_STEP && status === "failed");
  if (!succeeded) process.exitCode = 1;
  if (options.json) return sayJson({ name, succeeded, commands: [...project.on_create, ...project.on_start], steps });
  if (!hasCommands(project))
    say("No dependencies were found to install. To name a command, set project.on_create in box.toml.");
  else if (succeeded) say(`The project is set up in "${name}".`);
}

export function define(command: Command): void {
  command.action(setup);
}
