import { hasCompleted } from "../journal/entry.ts";
import { counted, shortTime } from "../lib/plain-text.ts";
import { dollars } from "../providers/dollars.ts";
import { type Ending, isBudgetSpent, type Task, type TaskSession } from "./task.ts";

export const hasFailed = ({ outcome }: Pick<TaskSession, "outcome">) => outcome === "failed" || outcome === "stalled";

/** What the model's service, the owner or a restart cut short counts against no task, and nor does its critic. */
export const isCounted = (session: TaskSession) =>
  !session.isCritic && (hasFailed(session) || hasCompleted(session.outcome ?? "interrupted"));

export function findReachedLimit(task: Task, nowMs: number): Ending | undefined {
  const { id, limits, sessions, usedBefore } = task;
  if (isBudgetSpent(task)) {
    const text = `Its budget of ${dollars(limits.budgetUsd ?? 0)} is spent. \`walledbox task retry ${id}\` gives it as much again.`;
    return { reason: "budget", text };
  }
  if (limits.maxSessions && sessions.slice(usedBefore.sessions).filter(isCounted).length >= limits.maxSessions) {
    const text = `It reached its limit of ${counted(limits.maxSessions, "session")}. \`walledbox task retry ${id}\` gives it as many again.`;
    return { reason: "max-sessions", text };
  }
  return findMissedDeadline(task, nowMs);
}

export function findMissedDeadline({ id, limits }: Pick<Task, "id" | "limits">, nowMs: number): Ending | undefined {
  if (!limits.until || Date.parse(limits.until) > nowMs) return undefined;
  const next = `Set a later one with \`walledbox task edit ${id} --until TIME\`, then retry it.`;
  return { reason: "deadline", text: `Its deadline passed at ${shortTime(limits.until)} UTC. ${next}` };
}

/** The limit that would stop a task before its next session, and the flag that sets it. */
export function spentLimit(task: Task, now: Date): { text: string; flag: string } | undefined {
  const reason = findReachedLimit(task, now.getTime())?.reason;
  if (reason === "deadline") return { text: "its deadline has passed", flag: "until" };
  if (reason === "budget") return { text: "its budget is spent", flag: "budget" };
  return reason && { text: "it has had all its sessions", flag: "max-sessions" };
}
