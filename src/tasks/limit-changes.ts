import { usageFailure } from "../lib/failure.ts";
import { counted, shortTime } from "../lib/plain-text.ts";
import type { LimitChanges } from "./protocol.ts";
import { budgetLeftUsd, type Task } from "./task.ts";

/** Applies changes in which null removes a field, and undefined keeps it. */
export function withChanges<T extends object>(value: T, changes: { [Key in keyof T]?: T[Key] | null }): T {
  const given = Object.entries(changes).filter(([, each]) => each !== undefined);
  const merged = Object.entries({ ...value, ...Object.fromEntries(given) });
  return Object.fromEntries(merged.filter(([, each]) => each !== null)) as T;
}

export const hasDeadlinePassed = ({ until }: LimitChanges, now: Date) => Date.parse(until ?? "") <= now.getTime();

export function refusePastDeadline(limits: LimitChanges, now: Date): void {
  if (hasDeadlinePassed(limits, now))
    throw usageFailure(`The deadline ${shortTime(limits.until ?? "")} UTC has already passed.`, "Give a later one.");
}

export function withLimits(task: Task, changes: LimitChanges | undefined, now: Date): Task {
  if (!changes || Object.values(changes).every((value) => value === undefined)) return task;
  if (task.source.type === "run")
    throw usageFailure(`${task.id} was given with \`walledbox run\`, and such a task has no limits of its own.`);
  refusePastDeadline(changes, now);
  return { ...task, limits: withChanges(task.limits, changes) };
}

/** The limit that would stop a task before its next session, and the flag that sets it. */
export function spentLimit(task: Task, now: Date): { text: string; flag: string } | undefined {
  const { budgetUsd, until, maxSessions } = task.limits;
  if (hasDeadlinePassed(task.limits, now))
    return { text: `its deadline of ${shortTime(until ?? "")} UTC has passed`, flag: "until" };
  if ((budgetLeftUsd(task) ?? 1) <= 0) return { text: `it has spent its budget of $${budgetUsd}`, flag: "budget" };
  if (maxSessions !== undefined && task.sessions.length - task.usedBefore.sessions >= maxSessions)
    return { text: `it has reached its limit of ${counted(maxSessions, "session")}`, flag: "max-sessions" };
  return undefined;
}
