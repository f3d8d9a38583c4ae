import { expect, onTestFinished, test, vi } from "vitest";
import { followCommand } from "./progress.ts";

test("a command is named, and the owner is told where to look each time that it falls silent", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shown: string[] = [];
  const progress = followCommand("npm ci", (text) => shown.push(text));
  for (const [text, silenceMs] of Object.entries({ a: 20_000, b: 20_000, c: 40_000, d: 40_000, e: 0 })) {
    progress.onOutput(text);
    vi.advanceTimersByTime(silenceMs);
  }
  progress.stop();
  vi.runAllTimers();
  const hint = expect.stringContaining("walledbox net");
  expect(shown).toEqual(["npm ci\n", "a", "b", "c", hint, "d", hint, "e"]);
});
