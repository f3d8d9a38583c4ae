import { setTimeout as sleep } from "node:timers/promises";
import pTimeout from "p-timeout";

type Polling = { withinMs?: number; everyMs?: number; signal?: AbortSignal };

/** Calls `check` until it gives something other than undefined or false. Gives that, or undefined once time is up. */
export async function waitUntil<T>(
  check: () => T | false | undefined | Promise<T | false | undefined>,
  { withinMs = Infinity, everyMs = 250, signal }: Polling = {},
): Promise<T | undefined> {
  for (const deadlineMs = performance.now() + withinMs; ; await sleep(everyMs, undefined, { signal })) {
    const result = await check();
    if (result !== undefined && result !== false) return result;
    if (performance.now() > deadlineMs) return undefined;
  }
}

/** Gives the result of `work`, or of `fallback` if it takes too long. The work itself is not ended. */
export function withTimeout<T, F = undefined>(milliseconds: number, work: Promise<T>, fallback?: () => F) {
  return pTimeout(work, { milliseconds, fallback, message: false }) as Promise<T | F>;
}
