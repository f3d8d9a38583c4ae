import { expect, test } from "vitest";
import { NEW_LOOP } from "../../loop-state.ts";
import { sessionsSchema } from "../../settings.ts";
import { afterSession, afterSessionInRound } from "./after-session.ts";

const moment = { nowMs: 0, walls: sessionsSchema.parse({}) };

test.each([
  [{ stopped: "engine" }, 0],
  [{ stopped: "gate" }, 0],
  [{ stopped: "box", hasDelivered: true }, 0],
  [{ stopped: "box" }, 3],
])("of six sessions in a row that are cut short by %j, %i count toward repair", (report, failures) => {
  let state = NEW_LOOP;
  for (let count = 0; count < 6; count++)
    state = afterSession(state, "work", { outcome: "interrupted", ...report }, moment);
  expect(state.counts.failures).toBe(failures);
});

/** The state after sessions that all began at 0, and ended a second apart. */
const afterAll = (...reports) =>
  reports.reduce(
    (state, report, index) => afterSessionInRound(state, report, 0, { ...moment, nowMs: (index + 1) * 1000 }),
    NEW_LOOP,
  );

test("an outage that ends eight sessions at once counts once", () => {
  const { counts, wait } = afterAll(...Array(8).fill({ outcome: "back-off" }));
  expect([counts.setbacks, wait.untilMs]).toEqual([1, 31_000]);
});

test.each(["success", "failed", "back-off"])("a limit holds, whichever side of it a session ends in %s", (outcome) => {
  const limit = { outcome: "limit", retryAtMs: 3_600_000 };
  expect(afterAll(limit, { outcome }).wait.reason).toBe("limit");
  expect(afterAll({ outcome }, limit).wait.reason).toBe("limit");
});

test("a spent budget counts as no setback", () => {
  expect(afterSession(NEW_LOOP, "work", { outcome: "interrupted", cause: "budget" }, moment).counts).toEqual(
    NEW_LOOP.counts,
  );
});
