// Decides whether a task whose agent says that it is done has passed.

import { posix } from "node:path";
import { reviewChange } from "../../../audit/warden/review-change.ts";
import { bash, CommandFailure } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import { describeFailure } from "../../../box/step-event.ts";
import { type CommandScope, runInBox } from "../../../box/warden/box-command.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { maskedTail } from "../../../secrets/warden/masked-tail.ts";
import { endSessionProcesses } from "../../../sessions/control/box-commands.ts";
import { type Task, type Verification, worktreeFolder } from "../../task.ts";
import type { Queue } from "../queue.ts";
import { type Check, checkSubfolder, findCheck } from "./check.ts";
import { critique } from "./critique.ts";
import { branchTip, checkout, requireBranch } from "./git.ts";
import listMissing from "./list-missing.sh?raw";
import runCheckScript from "./run-check.sh?raw";
import { setUp } from "./set-up.ts";
import { checkFolder, saveWork } from "./worktree.ts";

type Finding = Pick<Verification, "result" | "output" | "exitCode">;

const failure = (output: string): Finding => ({ result: "failed", output });

/** A check that passes for the agent and fails here usually lacks something that the agent installed or built. */
async function explainMissing(scope: CommandScope, task: Task): Promise<string> {
  const { stdout } = await runInBox(scope, bash(listMissing, worktreeFolder(task.id), checkFolder(task)));
  const missing = stdout.trim().replaceAll("\n", ", ");
  if (!missing) return "";
  return [
    `The check ran on a clean checkout, which lacks these ignored files of the worktree: ${shortened(missing, 300)}.`,
    "If it needs them, commit them or have the tests make them. For dependencies, the owner can add the command that",
    "installs them to project.on_create in box.toml and run `walledbox apply`, or put it at the start of the check.",
  ].join(" ");
}

async function runInCleanCheckout(scope: CommandScope, task: Task, commit: string, line: string): Promise<Finding> {
  const { tasks, project } = await scope.warden.installed();
  const folder = checkFolder(task);
  await checkout(scope, "make a clean checkout", folder, "create", "--detach", commit);
  await setUp(scope, folder, tasks.check_minutes);
  const [startedAtMs, withinSeconds] = [Date.now(), tasks.check_minutes * 60];
  const command = bash(runCheckScript, posix.join(folder, checkSubfolder(task, project)), line);
  const ran = await runInBox(scope, command, { inProject: true, withinSeconds });
  if (ran.code === 0) return { result: "passed", exitCode: 0, output: maskedTail(ran) };
  const remark =
    Date.now() - startedAtMs >= withinSeconds * 1000
      ? `The check was ended after ${tasks.check_minutes} min, which is tasks.check_minutes in box.toml.`
      : await explainMissing(scope, task);
  return { ...failure([maskedTail(ran), remark].filter(Boolean).join("\n\n")), exitCode: ran.code };
}

async function runCheck(scope: CommandScope, task: Task, commit: string, line: string): Promise<Finding> {
  const { engine, installed } = scope.warden;
  const own = { ...scope, mark: `${task.id}-check` };
  try {
    return await runInCleanCheckout(own, task, commit, line);
  } catch (error) {
    if (error instanceof CommandFailure) return failure(describeFailure(error));
    throw error;
  } finally {
    await endSessionProcesses(engine, (await installed()).name, { session: own.mark, wrapper: [] });
    // This is done for a task that was stopped too. What stays is removed by the next check, or with the worktree.
    const unstoppable = { ...own, signal: new AbortController().signal };
    await checkout(unstoppable, "remove the checkout", checkFolder(task), "remove").catch(() => {});
  }
}

async function judge(scope: CommandScope, task: Task, commit: string, check: Check | undefined): Promise<Finding> {
  const base = task.baseCommit ?? commit;
  const holds = async (...args: string[]) =>
    (await runInBox(scope, ["git", "-C", PATHS.workspace, ...args])).code === 0;
  const isUnchanged = await holds("diff", "--quiet", base, commit);
  if (task.source.type === "wave") {
    if (!(await holds("merge-base", "--is-ancestor", base, commit)))
      return failure(`The branch must build on ${base}.`);
    if (isUnchanged) return failure("Nothing was changed.");
  }
  if (!check) return { result: "not-checked", output: "" };
  const finding = await runCheck(scope, task, commit, check.command);
  // A task may only answer a question, and nobody has asked it to fix tests that were already failing.
  if (finding.result === "failed" && isUnchanged && check.commandFrom === "guess") {
    const output = `Nothing was changed, and the guessed check already fails without a change.\n\n${finding.output}`;
    return { result: "not-checked", output };
  }
  return finding;
}

/** Commits what the agent left uncommitted, and checks the branch's commit. Its critic then reviews it. */
export async function verifyTask(scope: CommandScope, task: Task, queue: Queue): Promise<Verification> {
  const unsaved = await saveWork(scope, task).catch((error) => {
    if (error instanceof CommandFailure) return failure(describeFailure(error));
    throw error;
  });
  const commit = await branchTip(scope, requireBranch(task));
  const check = await findCheck(scope, task);
  const finding = unsaved ?? (await judge(scope, task, commit, check));
  const { source } = task;
  if (source.type === "wave" && finding.result !== "failed") {
    const { approve, reason } = await reviewChange(scope, queue, { task, source, commit, check: check?.command });
    Object.assign(finding, approve ? { review: reason } : failure(`The critic turned it down: ${reason}`));
  }
  const change = { task, commit, check: finding.result === "passed" ? check?.command : undefined };
  const said = finding.result === "failed" ? undefined : await critique(scope, queue, change);
  return { time: new Date().toISOString(), commit, ...check, ...finding, ...(said && { critique: said }) };
}
