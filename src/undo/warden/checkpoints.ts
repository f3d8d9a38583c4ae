// A checkpoint is taken by a sync of the mirror. No session fails, or waits long, for the sake of one.
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionKind } from "../../journal/entry.ts";
import { errorMessage } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { withTimeout } from "../../lib/wait.ts";
import { type CheckpointOrder, checkpointId } from "../checkpoint-id.ts";

const TIMES = {
  takeWithinMs: 60_000,
  reportEndWithinMs: 15_000,
  /** The loop's next session usually comes within this, and then one sync does for both. */
  nextSessionWithinMs: 1500,
};

type Session = { id: string; kind: SessionKind };
type Mirror = {
  /** Syncs in the mirror's turn, with the orders that `whenDue` then gives. Resolves to false if the box is not ready. */
  sync(whenDue: () => Promise<CheckpointOrder[]>): Promise<boolean>;
  /** Whether a restore or the like comes first, after which the files are no longer the session's. */
  isChanging(): boolean;
};
/** `problem` resolves once it has ended, to why it failed. */
type Sync = { orders: CheckpointOrder[]; hurry: AbortController; problem: Promise<string | undefined> };

export function createCheckpoints(mirror: Mirror, times = TIMES) {
  // At most one waits for its turn, so that syncs do not pile up behind a slow one.
  let waiting: Sync | undefined;

  function nextSync(): Sync {
    if (waiting) return waiting;
    const close = () => {
      if (waiting === sync) waiting = undefined;
      return sync.orders;
    };
    const hurry = new AbortController();
    const whenDue = () => sleep(times.nextSessionWithinMs, undefined, { signal: hurry.signal }).then(close, close);
    const problem = mirror
      .sync(whenDue)
      .then((isDone) => (isDone ? undefined : "The box was not ready to be mirrored."), errorMessage)
      .finally(close);
    const sync: Sync = { orders: [], hurry, problem };
    waiting = sync;
    return sync;
  }

  return {
    /** Resolves once the session may start, to a sentence for the owner if it has no checkpoint. It never throws. */
    async beforeSession(session: Session, signal: AbortSignal): Promise<string | undefined> {
      if (signal.aborted) return undefined;
      const sync = nextSync();
      sync.orders.push({ id: checkpointId(session), at: "before", notAfterMs: Date.now() + times.takeWithinMs });
      sync.hurry.abort();
      const ended = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
      const problem = await withTimeout(times.takeWithinMs, Promise.race([ended, sync.problem]), () => {
        // From here on the sync would find this session's work.
        sync.orders.length = 0;
        return `The mirror took more than ${times.takeWithinMs / 1000} s.`;
      });
      return problem && `No checkpoint was taken, so this session cannot be undone. ${shortened(problem, 300)}`;
    },

    /** Mirrors what one session of a round did, and takes no checkpoint. */
    mirrorSoon: () => void nextSync(),

    /** Mirrors what a session did. It never throws, and the work may go on after it has resolved. */
    async afterSession(session: Session): Promise<void> {
      const sync = nextSync();
      if (mirror.isChanging()) return;
      sync.orders.push({ id: checkpointId(session), at: "after" });
      if (session.kind === "once") sync.hurry.abort();
      await withTimeout(times.reportEndWithinMs, sync.problem);
    },
  };
}
