import { expect, test } from "vitest";
import { dueWork, expiredSnapshots } from "./schedule.ts";
import { backupsSchema } from "./settings.ts";

const NOW = Date.UTC(2030, 0, 31);
const hoursAgo = (hours) => new Date(NOW - hours * 3_600_000).toISOString();

test.each([
  [{ at: hoursAgo(5) }, false],
  [{ at: hoursAgo(6) }, true],
  [{ at: hoursAgo(1), failure: { cause: "full" } }, true],
  [{ at: hoursAgo(-48) }, true],
])("after the attempt %j, a snapshot is due: %s", (snapshot, isDue) => {
  expect(dueWork({ snapshot, systemSince: hoursAgo(100) }, backupsSchema.parse({}), NOW).snapshot).toBe(isDue);
});

test("retention is by age, and never drops the last good snapshot", () => {
  const snapshots = [
    [900, true],
    [800, true],
    [700, false],
    [2, false],
    [1, false],
  ].map(([age, good]) => ({ time: hoursAgo(age), good }));
  expect(expiredSnapshots(snapshots, 14, NOW)).toEqual([snapshots[0], snapshots[2]]);
});
