import { expect, onTestFinished, test, vi } from "vitest";
import { backoffMs } from "../lib/backoff.ts";
import { Failure } from "../lib/failure.ts";
import { runGraph } from "./step-graph.ts";

const step = (id, needs, run = async () => undefined) => ({ id, title: `Step ${id}`, needs, run });
const fail = async () => {
  throw new Failure("it broke", { next: "Mend it." });
};

async function play(steps, options = {}) {
  const events = [];
  const error = await runGraph(steps, { onEvent: (event) => events.push(event), ...options }).catch((thrown) => thrown);
  const statuses = (id) => [...new Set(events.filter((event) => event.id === id).map((event) => event.status))];
  return { events, error, statuses };
}

test("independent steps run together, and a step waits for all that it needs", async () => {
  const order = [];
  let releaseA = () => {};
  const { error, statuses } = await play([
    step("a", [], () => new Promise((resolve) => (releaseA = resolve)).then(() => void order.push("a"))),
    step("b", [], async () => {
      order.push("b");
      releaseA();
    }),
    step("c", ["a", "b"], async () => void order.push("c")),
  ]);
  expect(error).toBeUndefined();
  expect(order).toEqual(["b", "a", "c"]);
  expect(statuses("c")).toEqual(["pending", "running", "done"]);
});

test("a failed step skips all that depends on it, lets the others finish, and fails with its output", async () => {
  const noisy = async ({ onOutput }) => {
    onOutput("E: no such package\n");
    await fail();
  };
  const { error, statuses } = await play([step("a", [], noisy), step("b", ["a"]), step("c", ["b"]), step("d", [])]);
  expect(["a", "b", "c", "d"].map((id) => statuses(id).at(-1))).toEqual(["failed", "skipped", "skipped", "done"]);
  expect(error).toMatchObject({ message: "Step a: it broke", next: "Mend it.", output: "E: no such package\n" });
});

test("every failure is reported", async () => {
  const { error } = await play([step("a", [], fail), step("b", [], fail)]);
  expect(error.errors.map((each) => each.message)).toEqual(["Step a: it broke", "Step b: it broke"]);
});

/** Plays with the longest random waits, which pass at once and are noted in `waits`. */
function playWithoutWaiting(steps, waits = []) {
  vi.spyOn(Math, "random").mockReturnValue(1);
  vi.spyOn(globalThis, "setTimeout").mockImplementation((wake, ms) => waits.push(ms) && setImmediate(wake));
  onTestFinished(() => vi.restoreAllMocks());
  return play(steps);
}

test("network work gets four attempts with growing waits, and other work gets one", async () => {
  const waits = [];
  const attempts = { network: 0, build: 0 };
  const counted = (name) => () => {
    attempts[name]++;
    return fail();
  };
  await playWithoutWaiting(
    [step("a", [], ({ overNetwork }) => overNetwork(counted("network"))), step("b", [], counted("build"))],
    waits,
  );
  expect(attempts).toEqual({ network: 4, build: 1 });
  expect(waits).toEqual([300, 600, 1200]);
});

test("network work that recovers is done", async () => {
  let attempts = 0;
  const flaky = async () => (++attempts < 3 ? fail() : "fetched");
  const { events } = await playWithoutWaiting([step("a", [], ({ overNetwork }) => overNetwork(flaky))]);
  expect(events.at(-1)).toEqual({ id: "a", status: "done", detail: "fetched" });
});

test("a delay lies between half and all of a doubling one, which stops at 8 s", () => {
  expect([backoffMs(1, 0), backoffMs(1, 1), backoffMs(3, 0.5)]).toEqual([150, 300, 900]);
  expect([backoffMs(6, 1), backoffMs(5000, 0)]).toEqual([8000, 4000]);
});

test("an interruption starts nothing more, and is never a success", async () => {
  const controller = new AbortController();
  const steps = [step("a", [], async () => controller.abort()), step("b", ["a"])];
  const { error, statuses } = await play(steps, { signal: controller.signal });
  expect(statuses("b")).toEqual(["pending", "skipped"]);
  expect(error.name).toBe("AbortError");
});

test("a step cannot need a later one", async () => {
  const { error, events } = await play([step("a", ["b"]), step("b", ["a"])]);
  expect(error.message).toContain('needs "b"');
  expect(events).toEqual([]);
});
