import { expect, test } from "vitest";
import { judgeAttempts } from "./crossing.ts";

const [through, stopped] = [true, false].map((crossed) => ({ crossed, seen: "" }));

test.each([
  [stopped, through, "proven"],
  [stopped, stopped, "unproven"],
  [through, through, "crossed"],
  [new Error("no"), through, "unproven"],
  [stopped, new Error("no"), "unproven"],
  [stopped, { ...stopped, unsupported: "no IPv6" }, "not-applicable"],
])("a wall is proven only if it held and its twin did not: %#", (real, broken, verdict) => {
  expect(judgeAttempts({ wall: "web-only", name: "a" }, real, broken).verdict).toBe(verdict);
});
