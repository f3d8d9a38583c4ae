import { usageFailure } from "../lib/failure.ts";
import { shortTime } from "../lib/plain-text.ts";
import type { LimitChanges } from "./protocol.ts";
import type { Task } from "./task.ts";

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
  if (!changes) return task;
  refusePastDeadline(changes, now);
  return { ...task, limits: withChanges(task.limits, changes) };
}
