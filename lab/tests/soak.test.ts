import { expect, test } from "vitest";
import { soak } from "../soak/soak.ts";

test("a game server is released for two minutes under faults, and nothing is lost or grows", async () => {
  const result = await soak(2, 1);
  expect(result.problems).toEqual([]);
  expect(result.faults).not.toEqual({});
  expect(result.commits).toBeGreaterThan(4);
}, 900_000);
