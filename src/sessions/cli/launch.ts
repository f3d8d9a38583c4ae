import type { Command } from "commander";
import { agentEnvironment, interactiveCommand } from "../../agents/claude/setup.ts";
import { attach, hasTerminal } from "../../box/cli/attach.ts";
import { commandFor, openRunningBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { wardenStatus } from "../../box/control/warden-client.ts";
import { inSubfolder } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { textOnly } from "../../lib/commands.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";

// tmux would close the screen with the agent, and take the reason for a failure with it.
const KEEP_ERRORS_SHOWN = '"$@" || { printf "\\nClaude Code ended with exit code %s. Press Enter. " $?; read -r _; }';

async function launch(options: BoxOptions): Promise<void> {
  if (!hasTerminal())
    throw usageFailure("`launch` needs a terminal.", 'Without one, use `walledbox run "TASK" --once`.');
  const { engine, box } = await openRunningBox(options, ["box", "warden"]);
  const [installed, { logins }] = await Promise.all([readInstalled(engine, box.name), wardenStatus(engine, box.name)]);
  if (!installed || !logins)
    throw new Failure("The box's gate does not answer.", { next: `Run ${commandFor(box.name, "start")}.` });
  if (!logins.model) throw new Failure("The model has no credential.", { next: "Run `walledbox login model`." });

  // -A returns to the agent if it is running, and -D lets go of a terminal that was closed on it.
  const tmux = [
    "tmux",
    "-u",
    "-S",
    "/run/walledbox-launch",
    "-f",
    PATHS.terminalConfig,
    "new-session",
    "-A",
    "-D",
    "-s",
    "agent",
  ];
  const agent = [
    "sh",
    "-c",
    KEEP_ERRORS_SHOWN,
    "launch",
    ...inSubfolder(installed.project.folder, interactiveCommand(installed.model)),
  ];
  process.exitCode = await attach(engine, box.name, [...tmux, "--", ...agent], agentEnvironment(logins.model.kind));
}

export function define(command: Command): void {
  textOnly(command).addHelpText("after", "\nCtrl-] or closing the terminal leaves Claude Code running.").action(launch);
}
