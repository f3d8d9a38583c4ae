// The git commands that worktrees and checks share.
import { bash, CommandFailure, outputTail, requireOutput, SLOW } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import { type CommandScope, runInBox } from "../../../box/warden/box-command.ts";
import { Failure } from "../../../lib/failure.ts";
import { maskedIfFailed } from "../../../secrets/warden/masked-tail.ts";
import type { Task } from "../../task.ts";
import checkoutScript from "./checkout.sh?raw";
import findStartScript from "./find-start.sh?raw";

/** What a shell exits with when a program is missing or cannot be run. */
const NOT_RUN = [126, 127];

/** The output of a command that must succeed. */
export async function runForOutput(scope: CommandScope, what: string, command: string[]): Promise<string> {
  const result = maskedIfFailed(await runInBox(scope, command, SLOW));
  // Every task would meet this, so it is the box that needs a repair.
  if (NOT_RUN.includes(result.code))
    throw new Failure(`Could not ${what} (exit ${result.code}), because a program in the box is missing or broken.`, {
      output: outputTail(result, 2000),
      next: "If the box's own repair does not help, run `walledbox rebuild`.",
    });
  return requireOutput(what, result).trim();
}

export function parseCommit(text: string): string {
  if (/^[0-9a-f]{40,64}$/.test(text)) return text;
  throw new CommandFailure("Git in the box did not answer with a commit.", { output: text.slice(0, 200) });
}

export function requireBranch({ id, branch }: Task): string {
  if (!branch) throw new CommandFailure(`${id} has no branch of its own.`);
  return branch;
}

export async function branchTip(scope: CommandScope, branch: string): Promise<string> {
  const command = ["git", "-C", PATHS.workspace, "rev-parse", "--verify", `refs/heads/${branch}^{commit}`];
  return parseCommit(await runForOutput(scope, `find the branch ${branch}`, command));
}

/** With `url`, a branch that is behind its namesake there gives way to that. */
export async function findStart(scope: CommandScope, revision: string, url = ""): Promise<string> {
  const found = await runForOutput(scope, `find ${revision}`, bash(findStartScript, PATHS.workspace, revision, url));
  if (found) return parseCommit(found);
  throw new CommandFailure(`The box has no branch or commit "${revision}".`, {
    next: "Send it with `walledbox push`, or give the task another --base.",
  });
}

/** Calls one function of checkout.sh. */
export function checkout(scope: CommandScope, what: string, folder: string, ...call: string[]): Promise<string> {
  return runForOutput(scope, what, bash(checkoutScript, PATHS.workspace, folder, ...call));
}
