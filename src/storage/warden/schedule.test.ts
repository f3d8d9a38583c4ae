import { expect, test } from "vitest";
import { classifyUsage } from "../settings.ts";
import { isMeasureDue, nextLookMs } from "./schedule.ts";

test.each([
  [699, "ok"],
  [700, "warning"],
  [849, "warning"],
  [850, "repair-only"],
  [999, "repair-only"],
  [1000, "full"],
])("%i of 1000 is %s", (used, level) => {
  expect(classifyUsage(used, 1000)).toBe(level);
});

const quiet = { usedBytes: 500, ageMs: 60_000, tookMs: 1000, grownBytes: 0, freedBytes: 0 };

test.each([
  ["a quiet disk", {}, false],
  ["growth short of the next level", { grownBytes: 199 }, false],
  ["growth that may reach it", { grownBytes: 200 }, true],
  ["growth that space freed elsewhere hides", { grownBytes: 200, freedBytes: 5000 }, true],
  ["freed space that may end a shortage", { usedBytes: 900, freedBytes: 51 }, true],
  ["growth just after a slow walk", { grownBytes: 200, tookMs: 30_000 }, false],
  ["the same, with the budget at stake", { grownBytes: 500, tookMs: 30_000 }, true],
  ["a quarter of an hour", { ageMs: 900_000 }, true],
  ["a new warden", { usedBytes: undefined }, true],
])("after %s, whether the box is measured", (_what, change, isDue) => {
  expect(isMeasureDue({ ...quiet, ...change }, 1000)).toBe(isDue);
});

test("the disk is looked at more often while it fills fast", () => {
  expect([nextLookMs(1e6, 1000), nextLookMs(1e7, 100), nextLookMs(-1e9, 100)]).toEqual([1000, 100, 1000]);
});
