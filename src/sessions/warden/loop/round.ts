// Where the loop meets the queue of tasks. A round has the box in place of one session, and runs many.

import pTimeout from "p-timeout";
import type { AgentRequest } from "../../../agents/settings.ts";
import { errorMessage } from "../../../lib/failure.ts";
import type { Installed } from "../../../policy/installed.ts";
import type { Warden } from "../../../warden/context.ts";
import type { SessionSpec, Sessions } from "../sessions.ts";
import { afterSessionInRound, type Report } from "./after-session.ts";
import type { Store } from "./store.ts";
import { type LoopEffects, takeTurnInRound } from "./turn.ts";

const ASK_AGAIN_MS = 5000;

/** How work outside any session is reported when it breaks off. */
export const BOX_WENT_AWAY: Report = {
  outcome: "interrupted",
  stopped: "box",
  hasDelivered: false,
  hasReachedModel: false,
};

export type Round = {
  /** Ends all of its work at once. */
  signal: AbortSignal;
  /** Aborts `signal`. The box is then cleared, and restarted if nothing else clears it. */
  end(): void;
  /** Resolves to 0 if a session may start now, and otherwise to how long to wait before asking again. */
  askToStart(): Promise<number>;
  /** The model has answered a session, so what the loop was waiting for when that began is over. */
  noteAnswer(startedAtMs: number): void;
  /** Counts a session's end toward the loop's waits and repairs. */
  settle(report: Report, startedAtMs: number): Promise<void>;
  /** A task has failed for good. The fault may have been its own, so the box is repaired only if another fails too. */
  postponeRemedy(): void;
};

/** What the queue may do to the loop. */
export type LoopAccess = {
  store: Store;
  /** Resolves once the last warden's sessions are ended, and closed in the journal. */
  ready: Promise<void>;
  onChange(listener: () => void): void;
  wake(): void;
  interruptRun(): Promise<void>;
  /** No session starts, and no push or undo runs, during `work`. */
  hold<T>(work: () => Promise<T>): Promise<T>;
  exchangeMail(): Promise<void>;
  mirrorSoon(): void;
};

/** What the loop needs of the queue. */
export type QueueWork = {
  /** Resolves once the loop's state says what the queue has to do. */
  ready: Promise<void>;
  /** Resolves once no task is being worked on and none may start. */
  workThrough(round: Round): Promise<void>;
  /** Lists the task that `run` has just given and makes way for it. Gives its id in the queue. */
  takeRunTask(request: AgentRequest): string | undefined;
  /** The provider whose login the next session needs. */
  provider(installed: Installed): string;
  /** Ends the waits for providers that the queue keeps itself. */
  endWaits(): void;
  /** The same session, kept on the record of its task as well. */
  forRunTask(spec: SessionSpec): SessionSpec;
};

export type StartQueue = (loop: LoopAccess) => QueueWork;

type Parts = { warden: Warden; store: Store; sessions: Sessions; queue: QueueWork; effects: LoopEffects };

export function runRound({ warden, store, sessions, queue, effects }: Parts): Promise<void> {
  const beganAtMs = effects.now();
  async function settle(report: Report, startedAtMs: number): Promise<void> {
    const walls = await effects.walls();
    store.update((state) => afterSessionInRound(state, report, startedAtMs, { nowMs: effects.now(), walls }));
  }
  function noteAnswer(startedAtMs: number): void {
    const { wait } = store.get();
    if (wait && wait.fromMs <= startedAtMs) store.update((state) => ({ ...state, wait: undefined }));
  }
  /** A look waits for a restore, which waits for the round to end. */
  async function askToStart(signal: AbortSignal): Promise<number> {
    if (sessions.isWanted() || signal.aborted) return ASK_AGAIN_MS;
    const waitMs = await pTimeout(takeTurnInRound(store, effects), { milliseconds: Infinity, signal }).catch(
      (error) => {
        if (!signal.aborted) throw error;
      },
    );
    return waitMs ?? ASK_AGAIN_MS;
  }
  const round = {
    end: () => void sessions.interrupt(),
    noteAnswer,
    settle,
    postponeRemedy: () => store.update((state) => ({ ...state, unmended: undefined })),
  };
  return sessions
    .reserve("task", "The queue of tasks", (signal) =>
      queue.workThrough({ ...round, signal, askToStart: () => askToStart(signal) }),
    )
    .catch((error) => {
      warden.journal.record({ type: "fault", text: `The queue could not have the box: ${errorMessage(error)}` });
      return settle(BOX_WENT_AWAY, beganAtMs);
    });
}
