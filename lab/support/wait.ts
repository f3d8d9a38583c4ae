import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../../src/lib/failure.ts";

type Falsy = false | 0 | "" | null | undefined;

/** A look that starts a program takes the processor from what is waited for, so a longer rest follows a longer look. */
const restAfter = (lookMs: number) => Math.min(2 * lookMs, 1500);

/** Asks `look` again and again until it gives something truthy, and returns that. Throwing counts as "not yet". */
export async function waitFor<T>(what: string, look: () => T | Falsy | Promise<T | Falsy>, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, 250)) {
    const lookedAtMs = Date.now();
    let problem = "";
    try {
      const found = await look();
      if (found) return found;
    } catch (error) {
      problem = `\n${errorMessage(error)}`;
    }
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s for ${what}.${problem}`);
    await sleep(Math.max(pauseMs, restAfter(Date.now() - lookedAtMs)));
  }
}

/** The day's spending starts again at 00:00 UTC, so a test that adds it up for `minutes` must not run across that. */
export async function avoidMidnight(minutes: number): Promise<void> {
  const [dayMs, needsMs] = [24 * 3600_000, minutes * 60_000];
  await waitFor("the new day", () => dayMs - (Date.now() % dayMs) > needsMs, needsMs + 5000);
}
