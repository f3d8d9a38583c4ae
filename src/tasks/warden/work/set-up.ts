import { bash, CommandFailure } from "../../../box/command-output.ts";
import { type CommandScope, runInBox } from "../../../box/warden/box-command.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { maskedTail } from "../../../secrets/warden/masked-tail.ts";
import { setupCause } from "../../../setup/protocol.ts";
import runSetUp from "./run-set-up.sh?raw";

/** A command waits for those of other tasks, and that does not count toward its own time. */
const LONGEST_WAIT_SECONDS = 86_400;
const TIMED_OUT = 124;

/** Runs the project's `on_create` commands in a new checkout. */
export async function setUp(scope: CommandScope, folder: string, minutesEach: number): Promise<void> {
  const { project } = await scope.warden.installed();
  const seconds = minutesEach * 60;
  for (const line of project.on_create) {
    const command = bash(runSetUp, folder, String(seconds), line);
    const result = await runInBox(scope, command, { inProject: true, withinSeconds: seconds + LONGEST_WAIT_SECONDS });
    if (result.code === 0) continue;
    // The owner and the agent know of this one, and it would fail every task alike.
    if (scope.warden.alerts.causes().includes(setupCause(line))) return;
    const how = result.code === TIMED_OUT ? `did not end within ${minutesEach} min` : `failed (exit ${result.code})`;
    throw new CommandFailure(`The set-up command \`${shortened(line, 200)}\` ${how}.`, {
      output: maskedTail(result),
      next: "If the command is at fault, the owner can fix project.on_create in box.toml and run `walledbox apply`.",
    });
  }
}
