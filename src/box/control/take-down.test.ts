import { afterEach, expect, test, vi } from "vitest";
import { stopBox } from "./take-down.ts";

/** An engine on which a box's gate is running again after every stop. */
function engineWith(kill) {
  const gate = { id: "a".repeat(64), status: "running", labels: {} };
  const containers = async () => [{ ...gate }];
  const isRunning = async () => gate.status === "running";
  const handle = { state: async () => undefined, isRunning, stop: async () => {}, kill: async () => kill(gate) };
  const box = () => ({ ...handle, warden: handle, containers });
  return { gate, engine: { box, containers, container: () => handle, interruptExports() {} } };
}

afterEach(() => vi.useRealTimers());

test("what will not stay stopped is killed", async () => {
  const { gate, engine } = engineWith((gate) => Object.assign(gate, { status: "exited" }));
  await stopBox(engine, "shop");
  expect(gate.status).toBe("exited");
});

test("a stop that leaves a container running fails, and names it", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { engine } = engineWith(() => vi.advanceTimersByTime(61_000));
  await expect(stopBox(engine, "shop")).rejects.toThrow("could not stop the containers aaaaaaaaaaaa");
});
