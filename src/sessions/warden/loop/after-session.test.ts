import { expect, test } from "vitest";
import { NEW_LOOP } from "../../loop-state.ts";
import { sessionsSchema } from "../../settings.ts";
import { afterSession } from "./after-session.ts";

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
