// What is done on GitHub for a task that has come into a state.
import { hasTaskMark } from "../../../forges/github/write.ts";
import { findThread, openPull } from "../due.ts";
import { CLOSE_PULL } from "../protocol.ts";
import { closingComment, newsComment } from "../texts.ts";
import { commentOnce } from "./comment.ts";
import { noteProgress, refuseUnlessSaved, type SyncContext } from "./context.ts";
import { deliver } from "./deliver.ts";
import { readThread } from "./read.ts";

async function deliverOnce(context: SyncContext, id: string): Promise<void> {
  const { queue, record } = context;
  const task = queue.get(id);
  const { since, pullRequest, verification, undelivered } = task;
  // A wave has delivered it, or the warden crashed just after it did.
  const isDone = !record.get().tasks[id]?.delivered && !undelivered && pullRequest?.commit === verification?.commit;
  if (pullRequest && isDone) {
    refuseUnlessSaved(context);
    return noteProgress(context, id, { delivered: since });
  }
  // A pull request that was merged or closed a moment ago must not be followed by another.
  const number = openPull(task, record.get());
  if (number) await readThread(context, number);
  const now = queue.get(id);
  if (now.state !== "review" || now.since !== since) return;
  const isOpen = !(await deliver(context, id)).undelivered;
  refuseUnlessSaved(context);
  noteProgress(context, id, { delivered: since, ...(isOpen && { closed: undefined }) });
}

async function tell(context: SyncContext, id: string): Promise<void> {
  const task = context.queue.get(id);
  const record = context.record.get();
  const number = findThread(task, record);
  if (!number) return;
  const time = await commentOnce(context.github, {
    number,
    task: id,
    key: `news ${task.since}`,
    body: newsComment(task),
  });
  const askedAt = record.tasks[id]?.askedAt ?? (openPull(task, record) ? undefined : time);
  noteProgress(context, id, { told: task.since, askedAt });
}

/** A pull request that a person wrote is theirs to close. */
async function close(context: SyncContext, id: string): Promise<void> {
  const { github, queue } = context;
  const task = queue.get(id);
  const number = task.pullRequest?.number;
  const pull = number === undefined ? undefined : (await github.readThread(number))?.thread;
  if (number && pull?.state === "OPEN" && hasTaskMark(pull.body)) {
    await commentOnce(github, { number, task: id, key: `close ${task.since}`, body: closingComment(task) });
    await github.write(CLOSE_PULL, { number });
  }
  noteProgress(context, id, { closed: number });
}

export const TASK_JOBS = { deliver: deliverOnce, tell, close };
