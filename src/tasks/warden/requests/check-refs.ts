import { bash, requireOutput } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import { type CommandScope, runInBox } from "../../../box/warden/box-command.ts";
import { Failure, usageFailure } from "../../../lib/failure.ts";
import { quotedLine } from "../../../lib/plain-text.ts";
import { withTimeout } from "../../../lib/wait.ts";
import type { Warden } from "../../../warden/context.ts";
import type { Draft } from "../../new-task.ts";
import { isNestedBranch } from "../../rules.ts";
import inspectRefs from "./inspect-refs.sh?raw";

type Refs = Pick<Draft, "branch" | "base" | "after">;

const ANSWER_WITHIN_MS = 30_000;

/** The owner is waiting, and under a fork loop a command in the box hangs. */
export function askBoxBriefly<T>(warden: Warden, ask: (scope: CommandScope) => Promise<T>): Promise<T> {
  const scope = { warden, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) };
  return withTimeout(ANSWER_WITHIN_MS, ask(scope), () => {
    throw new Failure("The box did not answer in time.", { next: "See `walledbox status`." });
  });
}

const inspectCommand = (folder: string, { branch = "", base = "" }: Refs) => bash(inspectRefs, folder, branch, base);

/** Throws if the script's output rules the names out, and otherwise gives the warnings. */
export function judgeRefs({ branch, base, after }: Refs, output: string): string[] {
  const lines = output.split("\n");
  if (lines.includes("no-base"))
    throw usageFailure(
      `The box's repository has no branch, tag or commit ${quotedLine(base ?? "", 200)}.`,
      "If it is in your checkout, send it with `walledbox push`.",
    );
  if (branch === undefined) return [];
  const name = quotedLine(branch, 200);
  const refuse = (why: string) => usageFailure(`${name} ${why}.`, "Choose another name, or leave out --branch.");
  if (lines.includes("invalid") || branch.startsWith("refs/")) throw refuse("is not a valid name for a branch");
  if (lines.includes(`default ${branch}`)) throw refuse("is the default branch, and a task needs one of its own");
  if (lines.includes(`checked-out ${branch}`)) throw refuse(`is checked out in the box's ${PATHS.workspace}`);
  const existing = lines.flatMap((line) => /^branch (.+)/s.exec(line)?.[1] ?? []);
  const nested = existing.find((other) => isNestedBranch(other, branch));
  if (nested) throw refuse(`cannot exist beside the branch ${quotedLine(nested, 200)}`);
  if (!existing.includes(branch)) return [];
  if ((base ?? after) !== undefined) throw refuse(`exists already, so it cannot start from ${base ?? after}`);
  return [`The branch ${name} exists already, and the task will go on from it.`];
}

export async function checkRefs(warden: Warden, refs: Refs): Promise<string[]> {
  if (refs.branch === undefined && refs.base === undefined) return [];
  const result = await askBoxBriefly(warden, (scope) => runInBox(scope, inspectCommand(PATHS.workspace, refs)));
  return judgeRefs(refs, requireOutput("read the branches of the box's repository", result));
}
