// Undoing one task, and keeping the records of tasks true after the whole repository has gone back.
// An undo of a task takes no checkpoint, which would cut a running round of the queue in two. The mirror keeps its work.
import { Readable } from "node:stream";
import { runTask } from "../../backups/control/run-task.ts";
import { copyToMirror, mirrorNow, refuseWhilePending } from "../../backups/warden/backups.ts";
import type { RecoveryContext } from "../../backups/warden/context.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { isFinished, type Task, worktreeFolder } from "../../tasks/task.ts";
import { afterRewind, broughtBack, expectedCommit, isUndone, undone, withSavedWork } from "../../tasks/undone.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import {
  type BranchQuestion,
  branchAnswersSchema,
  findTaskWork,
  type TaskUndoPlan,
  taskUndoPlanSchema,
} from "../task-work.ts";
import { jobDeadline, notSaved, quietly } from "./steps.ts";

export const endAsUndone = (queue: Queue, id: string) =>
  queue.change(id, (task, now) => undone(task, "You undid it.", now));

/** A task that is added with `--branch` can go on from the branch of a finished one. */
function refuseSharedBranch(queue: Queue, { id, branch }: Task): void {
  const holder = queue.rows().find((row) => row.id !== id && row.branch === branch && !isFinished(row.state));
  if (!holder) return;
  throw new Failure(`The unfinished task ${holder.id} has the same branch as ${id}, so the branch was not moved.`, {
    next: `Finish or cancel ${holder.id} first.`,
  });
}

/** Null if the task has no branch yet. */
export async function planTaskUndo(context: RecoveryContext, id: string): Promise<TaskUndoPlan | null> {
  refuseWhilePending(context);
  const task = context.queue().get(id);
  const work = findTaskWork(task);
  if (!work) return null;
  refuseSharedBranch(context.queue(), task);
  await copyToMirror(context).catch((error) => Promise.reject(notSaved(error)));
  return taskUndoPlanSchema.parse(await runTask(context, { type: "plan-undo-task", work }, jobDeadline()));
}

/** The CLI has had a running warden end the task's session. */
export async function undoTask(context: RecoveryContext, id: string): Promise<TaskUndoPlan | null> {
  const queue = context.queue();
  context.progress("Saving the present state");
  const plan = await planTaskUndo(quietly(context), id);
  const work = findTaskWork(endAsUndone(queue, id));
  if (!plan || !work) return null;
  const { saved } = plan;
  if (saved) queue.change(id, (task) => withSavedWork(task, saved));
  if (!queue.isSaved())
    throw new Failure("The task's record could not be saved, so its branch was not moved.", {
      next: "Free up space on the engine's disk, and run the same command again.",
    });
  context.progress("Putting its branch back");
  await runTask(context, { type: "undo-task", work }, jobDeadline());
  context.journal.record({ type: "note", topic: "undo", text: `The owner undid the task ${id}.` });
  // A failure has raised its own alert, and the undo is done all the same.
  await mirrorNow(quietly(context)).catch(() => {});
  return plan;
}

export async function bringBackTask(context: RecoveryContext, id: string): Promise<void> {
  refuseWhilePending(context);
  const queue = context.queue();
  const task = queue.get(id);
  const work = findTaskWork({ ...task, baseCommit: task.baseCommit ?? task.undone?.baseCommit });
  const saved = task.undone?.commit;
  if (!work || !saved || !isUndone(task))
    throw new Failure(`${id} is no longer undone.`, { next: `See \`walledbox task show ${id}\`.` });
  refuseSharedBranch(queue, task);
  await copyToMirror(context);
  context.progress("Putting its work back");
  await runTask(context, { type: "bring-back-task", work, saved }, jobDeadline());
  queue.change(id, broughtBack);
  context.journal.record({ type: "note", topic: "undo", text: `The owner brought back the work of the task ${id}.` });
  await mirrorNow(quietly(context)).catch(() => {});
}

async function askBranches(context: RecoveryContext, tasks: Task[]) {
  const questions = tasks.map(
    (task): BranchQuestion => ({
      ref: `refs/heads/${task.branch}`,
      folder: worktreeFolder(task.id),
      commit: expectedCommit(task),
    }),
  );
  const input = Readable.from([Buffer.from(JSON.stringify(questions))]);
  return branchAnswersSchema.parse(await runTask(context, { type: "check-branches" }, { input, ...jobDeadline() }));
}

/** It never throws, since the repository has been put back whatever becomes of this. */
export async function updateTasksAfter(context: RecoveryContext, cause: "An undo" | "A restore"): Promise<void> {
  try {
    const queue = context.queue();
    const begun = queue.rows().filter(({ branch, sessionCount, baseCommit }) => branch && (baseCommit || sessionCount));
    const tasks = begun.flatMap(({ id }) => queue.find(id) ?? []);
    const answers = tasks.length > 0 ? await askBranches(context, tasks) : [];
    for (const [at, asked] of tasks.entries()) {
      const found = answers[at];
      // The owner may have changed it meanwhile.
      const isAsAsked = (task: Task) => expectedCommit(task) === expectedCommit(asked);
      queue.change(asked.id, (task, now) => (found && isAsAsked(task) ? afterRewind(task, found, cause, now) : task));
    }
  } catch (error) {
    const text = `The tasks could not be compared with their branches: ${errorMessage(error)}`;
    context.journal.record({ type: "note", topic: "recovery", text });
    context.progress(text);
  }
}
