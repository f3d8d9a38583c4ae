import type { Engine } from "../../engine/client.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { waitUntil, withTimeout } from "../../lib/wait.ts";

/** Stops waiting for the box, whose commands hang under a fork loop. The work itself is not ended. */
export function within<T>(timeoutMs: number, work: Promise<T>): Promise<T> {
  return withTimeout(timeoutMs, work, () => {
    throw new Failure(`The box did not answer in ${timeoutMs / 1000} s.`);
  });
}

/** A snapshot pauses the box, which is no fault of the box's. So what fails for that reason is tried again after it. */
export async function aroundPauses<T>(engine: Engine, box: string, attempt: () => Promise<T>): Promise<T> {
  const isPaused = async () => (await engine.box(box).state())?.isPaused ?? false;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!/ is paused/.test(errorMessage(error)) && !(await isPaused())) throw error;
      await waitUntil(async () => !(await isPaused()), { everyMs: 500 });
    }
  }
}
