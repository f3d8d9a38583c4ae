import { expect, test } from "vitest";
import { soak } from "../soak/soak.ts";

const faults = ["state files are damaged", "the engine restarts in a snapshot", "the model is slow"];

test("a box is upgraded and works through a backlog under faults: nothing is lost or grows, and the costs add up", async () => {
  const result = await soak({ minutes: 0, seed: 1, faults });
  expect(result.problems).toEqual([]);
  expect(result.costs.exactTasks).toBeGreaterThan(0);
}, 1_800_000);
