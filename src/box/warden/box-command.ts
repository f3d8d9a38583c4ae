// The commands that the warden runs in the box for a task, an audit or a wave.
import { SESSION_VARIABLE } from "../../inbox/paths.ts";
import { Failure } from "../../lib/failure.ts";
import type { Warden } from "../../warden/context.ts";
import type { CommandOptions, CommandResult } from "../command-output.ts";
import { aroundPauses, within } from "../control/timeouts.ts";
import { BOX_ENVIRONMENT, inProjectEnvironment } from "../environment.ts";
import { GUEST_ID } from "../paths.ts";

const USUAL_SECONDS = 300;

export const AS_GUEST = ["setpriv", `--reuid=${GUEST_ID}`, `--regid=${GUEST_ID}`, "--clear-groups"];

/**
 * The command is marked as the session `mark`, so that whatever it leaves running can be ended as a session's is.
 * Whoever does not hold the box must give no mark: all marked processes are ended before and after each session.
 */
export type CommandScope = { warden: Warden; mark?: string; signal: AbortSignal };

/** It throws only if the command had no fair run: it was aborted, or the box or the engine went away. */
export async function runInBox(
  scope: CommandScope,
  args: string[],
  options: CommandOptions = {},
): Promise<CommandResult> {
  const { warden, mark, signal } = scope;
  const { input, asGuest, inProject, withinSeconds = USUAL_SECONDS } = options;
  signal.throwIfAborted();
  const { name } = await warden.installed();
  const box = warden.engine.box(name);
  const before = await box.state();
  const limited = [...(asGuest ? AS_GUEST : []), "timeout", "--kill-after=5", String(withinSeconds), ...args];
  const command = inProject ? inProjectEnvironment(limited) : limited;
  const env = { ...BOX_ENVIRONMENT, ...(mark && { [SESSION_VARIABLE]: mark }), GIT_TERMINAL_PROMPT: "0" };
  const { exitCode, ...result } = await aroundPauses(warden.engine, name, () =>
    within((withinSeconds + 300) * 1000, box.exec({ command, env }, { input, signal })),
  );
  const after = await box.state();
  // A test that ended with the box has not failed.
  if (!after?.isRunning || after.startedAt !== before?.startedAt) throw new Failure("The box was restarted meanwhile.");
  return { code: exitCode, ...result };
}
