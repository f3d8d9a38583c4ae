import { predecessorsIn } from "../../order.ts";
import { isFinished, type Task } from "../../task.ts";
import { accepted, inState, rejected } from "../../transitions.ts";
import { findClosingDoubt } from "../closing.ts";
import { openPull, watchedThreads } from "../due.ts";
import { DEFAULT_BRANCH, FIND_PULL, RETARGET_PULL } from "../protocol.ts";
import type { PullThread } from "../thread.ts";
import { isBefore, noteProgress, refuseUnlessSaved, type SyncContext, settledBy } from "./context.ts";
import { findTargetBranch } from "./deliver.ts";
import { feedbackOn, withFeedback } from "./feedback.ts";
import { takeIfLabelled } from "./labels.ts";

export const DOUBT_PREFIX = "github-closed:";
/** It allows for a clock that differs from GitHub's. */
const MERGE_WINDOW_MS = 10 * 60_000;

/** GitHub does this itself only when the merged branch is deleted. */
async function retargetFollowers(context: SyncContext, merged: Task): Promise<void> {
  const { github, queue, record } = context;
  const predecessors = predecessorsIn(queue.rows());
  for (const row of queue.rows()) {
    const { id, pullRequest } = row;
    if (!pullRequest || !openPull(row, record.get()) || !predecessors(id).includes(merged.id)) continue;
    const pull = await github.ask(FIND_PULL, { branch: pullRequest.branch });
    if (!pull || pull.base !== merged.pullRequest?.branch) continue;
    await github.write(RETARGET_PULL, { number: pull.number, base: await findTargetBranch(context, queue.get(id)) });
  }
}

async function settle(context: SyncContext, id: string, pull: PullThread, viewer: string): Promise<void> {
  const { github, queue, alerts, delivery } = context;
  const { number, url, closedAt } = pull;
  const isMerged = pull.state === "MERGED";
  const windowStart = new Date((Date.parse(closedAt ?? "") || 0) - MERGE_WINDOW_MS).toISOString();
  const hasBoxMerged = isMerged && context.hasBoxMerged(windowStart, url);
  const defaultBranch = await github.ask(DEFAULT_BRANCH, {});
  const isByWriter = isMerged || (await github.isWriter(pull.closed.nodes[0]?.actor ?? null));
  const doubt = findClosingDoubt(pull, { viewer, defaultBranch, delivery, hasBoxMerged, isByWriter });
  // A finished task leaves the owner nothing to decide.
  if (doubt && !isFinished(queue.get(id).state)) {
    const decision = queue.get(id).state === "review" ? (isMerged ? "accept" : "reject") : "cancel";
    return alerts.raise({
      cause: `${DOUBT_PREFIX}${number}`,
      text: `Pull request #${number} was ${isMerged ? "merged" : "closed"}, but ${doubt}, so ${id} is left as it is.`,
      next: `If that was your decision, run \`walledbox task ${decision} ${id}\`.`,
    });
  }
  queue.change(id, (task, now) => {
    if (doubt || (isFinished(task.state) && !(isMerged && task.state === "failed"))) return task;
    // The decision stands even if a revision is under way.
    const inReview = { ...inState(task, "review", now), question: undefined, ending: undefined };
    return isMerged ? accepted(inReview, now) : rejected(inReview, `Pull request #${number} was closed.`, now);
  });
  refuseUnlessSaved(context);
  noteProgress(context, id, { closed: number });
  alerts.clear(`${DOUBT_PREFIX}${number}`);
}

/** Reads one issue or pull request, and acts on what is new. Reading it twice does no harm. */
export async function readThread(context: SyncContext, number: number): Promise<void> {
  const { github, queue, record, alerts } = context;
  const { steering, readUntil, tasks } = record.get();
  const id = watchedThreads(queue.rows(), record.get()).get(number);
  const isPull = id !== undefined && openPull(queue.get(id), record.get()) === number;
  const starts = [steering?.since, readUntil[number], id && !isPull ? tasks[id]?.askedAt : undefined];
  const since = starts.reduce((latest, time) => (latest && time && isBefore(latest, time) ? time : latest));
  const found = await github.readThread(number, id && since);
  const thread = found?.thread;

  if (found && thread?.__typename === "Issue") await takeIfLabelled(context, thread, found.viewer);
  if (found && id && thread?.__typename === "PullRequest" && thread.state !== "OPEN") {
    if (thread.state === "MERGED") await retargetFollowers(context, queue.get(id));
    await settle(context, id, thread, found.viewer);
  } else if (thread && id) {
    alerts.clear(`${DOUBT_PREFIX}${number}`);
    const feedback = since ? await feedbackOn(github, thread, since) : [];
    // Once there is a pull request to review, talk on the issue sends nothing back.
    const isAside = (task: Task) => !isPull && task.state === "review" && openPull(task, record.get());
    queue.change(id, (task, now) => (isAside(task) ? task : withFeedback(task, feedback, now)));
  }
  refuseUnlessSaved(context);

  // What is said to a task that has failed is kept: once it is retried, its thread is long unread.
  const isKept = id !== undefined && queue.get(id).state === "failed";
  const until = isKept ? new Date(0).toISOString() : settledBy(found?.time ?? new Date().toISOString());
  record.change({
    unread: record.get().unread.filter((each) => each !== number),
    readUntil: { ...record.get().readUntil, ...(id && { [number]: until }) },
  });
}
