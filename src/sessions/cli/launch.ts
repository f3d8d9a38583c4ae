import type { Command } from "commander";
import { agent } from "../../agents/index.ts";
import { attach, hasTerminal } from "../../box/cli/attach.ts";
import { commandFor, openRunningBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { wardenStatus } from "../../box/control/warden-client.ts";
import { inSubfolder } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { textOnly } from "../../lib/commands.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import keepErrorsShown from "./keep-errors-shown.sh?raw";

async function launch(options: BoxOptions): Promise<void> {
  if (!hasTerminal())
    throw usageFailure("`launch` needs a terminal.", 'Without one, use `walledbox run "TASK" --once`.');
  const { engine, box } = await openRunningBox(options, ["box", "warden"]);
  const [installed, { logins }] = await Promise.all([readInstalled(engine, box.name), wardenStatus(engine, box.name)]);
  if (!installed || !logins)
    throw new Failure("The box's gate does not answer.", { next: `Run ${commandFor(box.name, "start")}.` });
  if (!logins.model) throw new Failure("You are not logged in to the model.", { next: "Run `walledbox login model`." });

  const tmux = ["tmux", "-u", "-S", PATHS.launchSocket, "-f", PATHS.terminalConfig];
  // -A returns to the agent if it is running, and -D lets go of a terminal that was closed on it.
  const newSession = ["new-session", "-A", "-D", "-s", "agent"];
  const interactive = inSubfolder(installed.project.folder, agent.interactiveCommand(installed.model));
  const command = [...tmux, ...newSession, "--", "sh", "-c", keepErrorsShown, agent.name, ...interactive];
  process.exitCode = await attach(engine, box.name, command, agent.environment(logins.model.kind));
}

export function define(command: Command): void {
  textOnly(command).addHelpText("after", "\nCtrl-] or closing the terminal leaves Claude Code running.").action(launch);
}
