// The changes of state that the owner, the agent and GitHub can ask for. Each throws if the state does not allow it.
import { usageFailure } from "../lib/failure.ts";
import { type Ending, isActive, isFinished, type Task, type TaskMessage, type TaskState, taskCostUsd } from "./task.ts";

/** The agent can leave notes without end. The owner's words, and the questions that they answer, are all kept. */
const MAX_NOTES = 100;

export function inState(task: Task, state: TaskState, now: Date): Task {
  return state === task.state ? task : { ...task, state, since: now.toISOString() };
}

export function withMessage(task: Task, type: TaskMessage["type"], text: string, now: Date): Task {
  const id = (task.messages.at(-1)?.id ?? 0) + 1;
  const messages = [...task.messages, { id, time: now.toISOString(), type, text }];
  const dropped = messages.filter((each) => ["note", "check", "critique"].includes(each.type)).slice(0, -MAX_NOTES);
  return { ...task, messages: messages.filter((each) => !dropped.includes(each)) };
}

function refuseUnless(isAllowed: boolean, { id, state }: Task, rule: string): void {
  if (!isAllowed) throw usageFailure(`The state of ${id} is "${state}". ${rule}`, `See \`walledbox task show ${id}\`.`);
}

function ended(task: Task, state: TaskState, ending: Ending, now: Date): Task {
  return { ...inState(task, state, now), ending, question: undefined, nextAt: undefined };
}

export const failed = (task: Task, ending: Ending, now: Date) => ended(task, "failed", ending, now);

export function cancelled(task: Task, ending: Ending, now: Date): Task {
  if (task.state === "cancelled") return task;
  if (task.state === "failed") {
    const text = `${ending.text} It had failed: ${task.ending?.text ?? ""}`;
    return ended(task, "cancelled", { ...ending, text }, now);
  }
  refuseUnless(!isFinished(task.state), task, "Only a task that is unfinished or has failed can be cancelled.");
  return ended(task, "cancelled", ending, now);
}

export function accepted(task: Task, now: Date): Task {
  refuseUnless(["review", "accepted"].includes(task.state), task, "Only a task in review can be accepted.");
  return inState(task, "accepted", now);
}

export function rejected(task: Task, text: string, now: Date): Task {
  if (task.state === "rejected") return task;
  refuseUnless(task.state === "review", task, "Only a task in review can be rejected. Cancel any other.");
  return ended(task, "rejected", { reason: "owner", text }, now);
}

function sentBack(task: Task, now: Date): Task {
  return {
    ...inState(task, "queued", now),
    claim: undefined,
    question: undefined,
    ending: undefined,
    failedChecks: 0,
    criticRounds: undefined,
  };
}

/** It goes on from its branch, with its budget and its sessions counted afresh. */
export function retried(task: Task, now: Date): Task {
  const canRetry = isFinished(task.state) && task.state !== "accepted";
  refuseUnless(canRetry, task, "Only a task that failed, or was cancelled or rejected, can be retried.");
  const usedBefore = { sessions: task.sessions.length, costUsd: taskCostUsd(task) };
  const again = { ...sentBack(task, now), usedBefore };
  return task.repeat ? inState(again, "scheduled", now) : again;
}

/** A comment sends a task back from review, answers one that is waiting, and reaches any other in its session. */
export function revised(task: Task, text: string, now: Date): Task {
  const canRevise = !isFinished(task.state) && task.state !== "scheduled";
  refuseUnless(
    canRevise,
    task,
    "Only a task that is under way or in review takes a comment. Retry a finished one first.",
  );
  const told = withMessage(task, task.state === "waiting" ? "answer" : "comment", text, now);
  return task.state === "waiting" || task.state === "review" ? sentBack(told, now) : told;
}

/** The agent cannot go on without an answer. Mail that comes after its session was ended changes nothing. */
export function parked(task: Task, question: string, now: Date): Task {
  if (!isActive(task.state) && task.state !== "queued") return task;
  return { ...inState(withMessage(task, "question", question, now), "waiting", now), question, claim: undefined };
}
