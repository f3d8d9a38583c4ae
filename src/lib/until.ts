import { setTimeout as sleep } from "node:timers/promises";

const LOOK_EVERY_MS = 250;

/** Looks until there is something to see, and gives it, or else undefined once the time is up. */
export async function until<T>(
  look: () => Promise<T | undefined>,
  withinMs: number,
  signal: AbortSignal,
): Promise<T | undefined> {
  const deadlineMs = performance.now() + withinMs;
  for (;;) {
    const seen = await look();
    if (seen !== undefined || performance.now() > deadlineMs) return seen;
    await sleep(LOOK_EVERY_MS, undefined, { signal });
  }
}
