import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { sampleInstalled } from "../../policy/sample-installed.ts";
import { createRuntimeCheck, requireRuntime } from "./runtime-trial.ts";

const installed = sampleInstalled({ runtime: "runsc" });

/** An engine on which a container takes a moment to make, and no command in it works. */
function brokenEngine() {
  const left = new Set<string>();
  const volumes = { create: vi.fn(async (name) => left.add(name)), remove: async (name) => left.delete(name) };
  const engine = {
    facts: async () => ({ runtimes: ["runsc"] }),
    volumes,
    create: ({ name }) => setImmediate().then(() => left.add(name)),
    container: (name) => ({
      start: async () => {},
      exec: async () => ({ exitCode: 1, stdout: "", stderr: "broken" }),
      remove: async () => left.delete(name),
    }),
  };
  return { engine, left, countTrials: () => volumes.create.mock.calls.length };
}

test("a trial that fails leaves no container and no volume", async () => {
  const { engine, left } = brokenEngine();
  await expect(requireRuntime(engine, installed)).rejects.toThrow("could not run a test container");
  await setImmediate();
  expect([...left]).toEqual([]);
});

test("a warden refuses a broken runtime at every attempt, and tries it again less and less often", async () => {
  let nowMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  onTestFinished(() => clock.mockRestore());
  const { engine, countTrials } = brokenEngine();
  const check = createRuntimeCheck();
  for (; nowMs < 3_600_000; nowMs += 5000)
    await expect(check(engine, installed)).rejects.toThrow("could not run a test container");
  expect(countTrials()).toBe(10);
});
