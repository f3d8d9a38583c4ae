import { existsSync } from "node:fs";
import type { Engine } from "../engine/client.ts";
import type { Journal } from "../journal/journal.ts";
import { backoffMs } from "../launch/backoff.ts";
import { bringUpSteps } from "../launch/bring-up.ts";
import { runGraph } from "../launch/graph.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import type { StepEvent } from "../messages/step-event.ts";
import type { Installed } from "../walls/installed.ts";
import { PATHS } from "../walls/paths.ts";

export type Keeper = {
  /** Brings the box up, after any bring-up that is under way. Throws if it fails. */
  bringUp(onEvent?: (event: StepEvent) => void): Promise<void>;
  /** Has the box looked at soon, and again until it is up. */
  nudge(): void;
  fault(): string | undefined;
  /** Keeps the box from being started for as long as `reason` gives one. */
  holdWhile(reason: () => Failure | undefined): void;
  /** Runs `work`, which may stop or replace the box, while no bring-up does. It must not wait for one. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
};

/** Keeps the gate and the box running and wired. */
export function createKeeper(engine: Engine, installed: () => Promise<Installed>, journal: Journal): Keeper {
  const wiring = {};
  const holds: (() => Failure | undefined)[] = [];
  let queue: Promise<unknown> = Promise.resolve();
  let failures = 0;
  let fault: string | undefined;
  let isNudged = false;

  async function attempt(onEvent: (event: StepEvent) => void): Promise<void> {
    try {
      if (!existsSync(PATHS.permitFile)) {
        throw new Failure("The run permit is missing, so the warden starts nothing.", {
          next: "Run `walledbox start`.",
        });
      }
      const hold = holds.map((reason) => reason()).find(Boolean);
      if (hold) throw hold;
      await runGraph(bringUpSteps({ engine, installed: await installed(), wiring, record: journal.record }), {
        onEvent,
      });
      failures = 0;
      fault = undefined;
    } catch (error) {
      failures++;
      // A part that is being restarted fails one attempt as a matter of course.
      if (failures > 1 && fault !== messageOf(error)) {
        fault = messageOf(error);
        journal.record({ type: "fault", text: fault });
      }
      nudge();
      throw error;
    }
  }

  function exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  function nudge(): void {
    const look = () => {
      // Nudges that come while this one waits its turn add nothing.
      queue = queue.then(() => {
        isNudged = false;
        return attempt(() => {}).catch(() => {});
      });
    };
    if (!isNudged) setTimeout(look, failures === 0 ? 0 : backoffMs(failures, Math.random()));
    isNudged = true;
  }

  return {
    bringUp: (onEvent = () => {}) => exclusively(() => attempt(onEvent)),
    nudge,
    fault: () => fault,
    holdWhile: (reason) => void holds.push(reason),
    exclusively,
  };
}
