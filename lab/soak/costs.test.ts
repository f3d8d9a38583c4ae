import { expect, test } from "vitest";
import { compareCosts } from "./costs.ts";

/** At $1 and $5 for a million tokens, it costs 1,500 millionths. The gate's estimate of it is at most 2,000. */
const REPLY = {
  task: "t2",
  model: "claude-haiku-4-5",
  status: 200,
  isWhole: true,
  inputTokens: 1000,
  outputTokens: 100,
  requestBytes: 3000,
  seconds: 0,
};

function problemsWith({ charged = 1500, isCut = false, reply = {}, session = {}, task = {}, more = [] }) {
  return compareCosts({
    served: [
      { ...REPLY, ...reply },
      { ...REPLY, status: 529 },
    ],
    ledger: [{ time: "", session: "s1", microUsd: charged }, ...more],
    sessions: [{ id: "s1", task: "t2", costUsd: charged / 1e6, isCut, ...session }],
    tasks: [{ id: "t2", costUsd: charged / 1e6, ...task }],
  }).problems.join("\n");
}

test("a task that met no fault must agree to the millionth of a dollar", () => {
  expect(problemsWith({})).toBe("");
  for (const charged of [1499, 1501]) expect(problemsWith({ charged })).toContain("differs from what the model served");
});

test.each([{ isCut: true }, { reply: { isWhole: false } }])("%j allows one request, and no more", (fault) => {
  expect(problemsWith({ ...fault, charged: 3500 })).toBe("");
  expect(problemsWith({ ...fault, charged: 3501 })).toContain("differs from what the model served");
});

test.each([
  [{ task: { costUsd: 0.001499 } }, "the cost of t2 is not the ledger's"],
  [{ session: { costUsd: 0.001501 } }, "the cost of the session s1 is not the ledger's"],
  [{ more: [{ time: "", session: "s2", microUsd: 1 }] }, "costs that belong to no session"],
  [{ more: [{ time: "", microUsd: 1 }] }, '"task":"other","served":0,"charged":1'],
  [{ reply: { task: "t9" } }, '"task":"t9","served":1500,"charged":0'],
])("%j is reported", (change, problem) => {
  expect(problemsWith(change)).toContain(problem);
});
