// When backups are due, and when they expire. Both go by the warden's clock alone, so nothing in the box has a say.

import type { Backups } from "./settings.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Attempt, RecoveryState } from "./state.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** A new system gets a snapshot early, so that there is a good one to go back to. */
const FIRST_SNAPSHOT_AFTER = 15 * MINUTE;

/** Counted from the last attempt, so a long sleep makes one due and not many. So does a clock that was set back. */
function hasPassed(ms: number, since: string, now: number): boolean {
  const elapsed = now - Date.parse(since);
  return elapsed >= ms || elapsed < -MINUTE;
}

function isSnapshotDue(last: Attempt | undefined, systemSince: string, everyMs: number, now: number): boolean {
  if (!last || last.at <= systemSince) return hasPassed(FIRST_SNAPSHOT_AFTER, systemSince, now);
  return hasPassed(last.failure ? HOUR : everyMs, last.at, now);
}

export function dueWork({ snapshot, mirror, upkeep, systemSince }: RecoveryState, backups: Backups, now: number) {
  return {
    mirror: !mirror || hasPassed(backups.mirror_every_minutes * MINUTE, mirror.at, now),
    snapshot: isSnapshotDue(snapshot, systemSince, backups.snapshot_every_hours * HOUR, now),
    upkeep: upkeep !== undefined && hasPassed(DAY, upkeep.at, now),
  };
}

/** Those of `snapshots`, which are oldest first, that may be dropped. */
export function expiredSnapshots(snapshots: Snapshot[], keepDays: number, now: number): Snapshot[] {
  const kept = [snapshots.at(-1), snapshots.findLast(({ good }) => good)];
  return snapshots.filter((snapshot) => !kept.includes(snapshot) && now - Date.parse(snapshot.time) > keepDays * DAY);
}
