// Which tasks run next, and which end without running. All of it is decided from the list.

import type { Caps } from "../../../policy/limits.ts";
import type { LoopState } from "../../../sessions/loop-state.ts";
import { findMissedDeadline } from "../../reached-limit.ts";
import { agentsAtOnce } from "../../slots.ts";
import { type Ending, hasPassed, isActive, isFinished, type TaskState } from "../../task.ts";
import type { TaskRow } from "../../task-list.ts";

/** Timers stand still while a laptop sleeps. */
export const LONGEST_SLEEP_MS = 15_000;

/** Undefined for a task that is no longer on record. */
export type StateOf = (id: string) => TaskState | undefined;
type Sourced = Pick<TaskRow, "source">;

/** Once its wave has ended, a task that is sent back is like any other. */
const waveOf = ({ source }: Sourced) => (source.type === "wave" && !source.hasWaveEnded ? source : undefined);
export const isOfWave = (task: Sourced) => waveOf(task) !== undefined;

/** Once its branch is made, a task no longer needs the one that it was after. */
const neededTask = ({ after, baseCommit }: TaskRow) => (baseCommit ? undefined : after);

/** The tasks that are being worked on or could be, in the queue's order. */
export function listRunnable(rows: TaskRow[], stateOf: StateOf): TaskRow[] {
  return rows.filter((row) => {
    if (row.source.type === "run" || !(row.state === "queued" || isActive(row.state))) return false;
    const needed = neededTask(row);
    return needed === undefined || hasPassed(stateOf(needed) ?? "failed");
  });
}

export function findQueueWork(runnable: TaskRow[], isWithinHours: boolean): LoopState["queue"] {
  if (runnable.some(isOfWave)) return "wave";
  if (runnable.length === 0) return undefined;
  return isWithinHours ? "tasks" : "after-hours";
}

export type Room = {
  parallel: number;
  caps: Caps;
  /** False outside the working hours, and while `run` has a task. */
  isOpenToAll: boolean;
};

/** The task to start beside those that are `busy`. Each wave has slots of its own, and all share the box's memory. */
export function chooseTask(runnable: TaskRow[], busy: (Sourced & { id: string })[], room: Room): TaskRow | undefined {
  if (busy.length >= agentsAtOnce(Infinity, room.caps)) return undefined;
  const canStart = (row: TaskRow) => {
    if (!(room.isOpenToAll || isOfWave(row)) || busy.some(({ id }) => id === row.id)) return false;
    const wave = waveOf(row);
    return busy.filter((other) => waveOf(other)?.wave === wave?.wave).length < (wave?.parallel ?? room.parallel);
  };
  // Where memory is short, a wave would otherwise wait for the whole backlog.
  return runnable.filter(isOfWave).find(canStart) ?? runnable.find(canStart);
}

/** Its deadline still applies. One that has claimed to be done is verified whatever the time. */
const hasDeadline = ({ limits, state, summary }: TaskRow) =>
  limits.until !== undefined && !summary && (state === "queued" || state === "waiting" || state === "running");

/** How long nothing can change by the clock alone, or undefined if nothing depends on the clock. */
export function findNextLookMs(rows: TaskRow[], usualMs: number | undefined, nowMs: number): number | undefined {
  const ahead = rows.filter(hasDeadline).map(({ limits }) => Date.parse(limits.until ?? "") - nowMs);
  const waits = [...ahead.filter((ms) => ms > 0), ...(usualMs === undefined ? [] : [usualMs])];
  return waits.length > 0 ? Math.min(...waits, LONGEST_SLEEP_MS) : undefined;
}

/** How a task fails where it stands, or that it goes back in the queue because the one that it is after has. */
export function findDueChange(row: TaskRow, stateOf: StateOf, nowMs: number): Ending | "requeue" | undefined {
  const missed = hasDeadline(row) && findMissedDeadline(row, nowMs);
  if (missed) return missed;
  const needed = neededTask(row);
  const hasFailedForIt = row.state === "failed" && row.ending?.reason === "dependency";
  if (!needed || !(row.state === "queued" || hasFailedForIt)) return undefined;
  const state = stateOf(needed);
  if (state && (!isFinished(state) || hasPassed(state))) return hasFailedForIt ? "requeue" : undefined;
  if (hasFailedForIt) return undefined;
  const text = state
    ? `It comes after ${needed}, which ${state === "failed" ? "failed" : `was ${state}`}. \`walledbox task retry ${needed}\` queues both again.`
    : `It comes after ${needed}, which is no longer on record. Add it again.`;
  return { reason: "dependency", text };
}
