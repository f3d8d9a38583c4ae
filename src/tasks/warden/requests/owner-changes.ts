// What each of the owner's requests does to one task, and what the owner should be told about it.

import { checkMessage, needsSession } from "../../../inbox/owner-words.ts";
import { usageFailure } from "../../../lib/failure.ts";
import { someNames } from "../../../lib/plain-text.ts";
import { listPassedOver } from "../../comparison.ts";
import { edited, fitsInComment } from "../../edit.ts";
import { hasDeadlinePassed, withChanges, withLimits } from "../../limit-changes.ts";
import type { ChangeRequest } from "../../protocol.ts";
import { spentLimit } from "../../reached-limit.ts";
import { firstTime } from "../../repeat.ts";
import { refuseBadDraft } from "../../rules.ts";
import { hasPassed, isActive, isFinished, type Task } from "../../task.ts";
import type { TaskRow } from "../../task-list.ts";
import { accepted, cancelled, rejected, retried, revised } from "../../transitions.ts";

export type OwnerChange = Exclude<ChangeRequest, { type: "move" }>;
type Comment = Extract<ChangeRequest, { type: "revise" | "answer" }>;

function commented(task: Task, { type, text, limits }: Comment, now: Date): Task {
  if (type === "answer" && task.state !== "waiting")
    throw usageFailure(
      `${task.id} is not waiting for an answer. Its state is "${task.state}".`,
      isFinished(task.state) || task.repeat
        ? `See \`walledbox task show ${task.id}\`.`
        : `To tell it something, use \`walledbox task revise ${task.id} "..."\`.`,
    );
  const next = withLimits(revised(task, checkMessage(text), now), limits, now);
  const spent = needsSession(task, next) && spentLimit(next, now);
  if (!spent) return next;
  throw usageFailure(
    `${task.id} would stop at once, because ${spent.text}. Nothing was changed.`,
    `Run the command again with a new --${spent.flag}, or with --no-${spent.flag}.`,
  );
}

function restarted(task: Task, { limits }: Extract<ChangeRequest, { type: "retry" }>, now: Date): Task {
  const next = withLimits(retried(task, now), limits, now);
  if (next.repeat) {
    refuseBadDraft(next);
    return { ...next, nextAt: firstTime(next.repeat, now) };
  }
  return hasDeadlinePassed(next.limits, now) ? { ...next, limits: withChanges(next.limits, { until: null }) } : next;
}

function refuseUnseenWork({ id, state, branch, baseCommit, verification }: Task, seenCommit: string | null): void {
  // The task of `run` has no branch, and so no one commit to accept.
  if (state !== "review" || !branch || verification?.commit === (seenCommit ?? baseCommit)) return;
  throw usageFailure(
    "The changes that you were shown are not the latest that the task handed in.",
    `Read them again. If its branch has moved since its check, \`walledbox task accept ${id}\` accepts it anyway.`,
  );
}

/** Throws if the task's state does not allow the change. */
export function changedByOwner(task: Task, request: OwnerChange, now: Date): Task {
  switch (request.type) {
    case "cancel":
      return cancelled(task, { reason: "owner", text: "You cancelled it." }, now);
    case "accept":
      if (request.seenCommit !== undefined) refuseUnseenWork(task, request.seenCommit);
      return accepted(task, now);
    case "reject":
      return rejected(task, checkMessage(request.reason ?? "You rejected it."), now);
    case "retry":
      return restarted(task, request, now);
    case "edit":
      return edited(task, request.edit, now);
    default:
      return commented(task, request, now);
  }
}

function editWarnings(before: Task, task: Task, now: Date) {
  const { id, state } = task;
  const isNewText = task.text !== before.text;
  const spent = !isFinished(state) && state !== "review" && spentLimit(task, now);
  return [
    spent && `${id} will get no further session, because ${spent.text}.`,
    isFinished(state) &&
      task.after === before.after &&
      `The state of ${id} is still "${state}". \`walledbox task retry ${id}\` starts it again.`,
    state === "review" &&
      (isNewText || task.check !== before.check || task.critic !== before.critic) &&
      `${id} stays in review. \`walledbox task revise ${id} "..."\` sends it back with the change.`,
    isActive(state) &&
      (task.agent !== before.agent || task.provider !== before.provider) &&
      "The new agent or provider is used from the next session on.",
    isActive(state) && task.model !== before.model && "The new model is used from the next session on.",
    isActive(state) &&
      isNewText &&
      !fitsInComment(task.text) &&
      "The running session gets only the start of so long a text. The next one gets all of it.",
  ];
}

/** `rows` is the queue without the tasks that the same request changes. */
export function warningsAbout(request: OwnerChange, before: Task, task: Task, rows: TaskRow[], now: Date): string[] {
  const { id, state } = task;
  const isGivenUp = state !== before.state && isFinished(state) && !hasPassed(state);
  const stranded = rows.filter((row) => isGivenUp && row.after === id && row.state === "queued" && !row.baseCommit);
  const strandedIds = someNames(stranded.map((row) => row.id));
  const ended = state === "accepted" && before.state !== state ? listPassedOver(task, rows).map((row) => row.id) : [];
  const warnings = [
    ended.length > 0 && `This ends the other attempts at it, and keeps their branches: ${someNames(ended)}.`,
    stranded.length > 0 &&
      `The tasks that wait for ${id} fail with it, and are queued again if it is retried: ${strandedIds}.`,
    request.type === "retry" &&
      request.limits?.until === undefined &&
      before.limits.until !== task.limits.until &&
      `The deadline of ${id} had passed, so it now has none. \`walledbox task edit ${id} --until TIME\` sets one.`,
    ...(request.type === "edit" ? editWarnings(before, task, now) : []),
  ];
  return warnings.filter((warning) => typeof warning === "string");
}
