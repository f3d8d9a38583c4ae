import { expect, test } from "vitest";
import { isCheckDue } from "./daily-check.ts";

const HOUR_MS = 3_600_000;

test.each([
  ["23 hours after a pass", true, 23, false],
  ["a day after a pass", true, 24, true],
  ["a week of sleep after a pass", true, 168, true],
  ["with the clock set back a year", true, -8760, true],
  ["six minutes after drift", false, 0.1, false],
  ["twelve minutes after drift", false, 0.2, true],
])("whether the canary is due %s", (_when, passed, hours, isDue) => {
  const atMs = Date.UTC(2026, 0, 1);
  expect(isCheckDue({ atMs, passed }, atMs + hours * HOUR_MS)).toBe(isDue);
});
