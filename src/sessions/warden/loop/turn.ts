import type { SessionReport } from "../../control/session.ts";
import type { LoopState } from "../../loop-state.ts";
import type { SessionWalls } from "../../settings.ts";
import { afterSession } from "./after-session.ts";
import { type Conditions, chooseSleep, nextStep, type Step } from "./next-step.ts";
import type { Store } from "./store.ts";

type LoopKind = Extract<Step, { type: "session" }>["kind"];

/** All that the loop does to anything but its state. */
export type LoopEffects = {
  now(): number;
  walls(): Promise<SessionWalls>;
  look(): Promise<Conditions>;
  /** Sets the state's `running` before its first await, and clears it in the write that stores `settle`'s answer. */
  runSession(kind: LoopKind, settle: (state: LoopState, report: SessionReport) => LoopState): Promise<void>;
  restartBox(): Promise<void>;
  /** Resolves to whether it could. */
  renewSystem(): Promise<boolean>;
};

/** Timers stand still while a laptop sleeps, so the clock is read again at least this often. */
const LONGEST_SLEEP_MS = 30_000;

/** After the clock was set back, a wait must not last longer than it was meant to. */
function onClock(state: LoopState, nowMs: number): LoopState {
  const { wait, blocked } = state;
  if (wait && wait.fromMs > nowMs)
    return { ...state, wait: { ...wait, fromMs: nowMs, untilMs: nowMs + wait.untilMs - wait.fromMs } };
  return blocked && blocked.sinceMs > nowMs ? { ...state, blocked: { ...blocked, sinceMs: nowMs } } : state;
}

const withRemedyTried = (state: LoopState) => ({
  ...state,
  counts: { ...state.counts, remedies: state.counts.remedies + 1 },
});

function beforeSession(state: LoopState, kind: LoopKind): LoopState {
  // A wait stays on record while it is put to the test, so that its alert is not raised anew.
  const begun = { ...state, blocked: undefined };
  if (kind === "repair") return withRemedyTried(begun);
  if (kind === "free-space") return begun;
  // A message that came after `walledbox done` opens the task again.
  return { ...begun, counts: { ...state.counts, cleanups: 0 }, task: state.task && { ...state.task, done: undefined } };
}

/** Takes the loop's next step, and resolves to how long to sleep before the one after. */
export async function takeTurn(store: Store, effects: LoopEffects): Promise<number> {
  const walls = await effects.walls();
  const moment = () => ({ nowMs: effects.now(), walls });
  const sleepFor = (untilMs = Infinity) => Math.min(Math.max(untilMs - effects.now(), 0), LONGEST_SLEEP_MS);

  store.update((state) => onClock(state, effects.now()));
  const early = chooseSleep(store.get(), moment());
  if (early) return sleepFor(early.untilMs);
  const conditions = await effects.look();
  // The owner may have acted during the look.
  const step = chooseSleep(store.get(), moment()) ?? nextStep(store.get(), conditions, effects.now());

  switch (step.type) {
    case "sleep":
      return sleepFor(step.untilMs);
    case "blocked": {
      const { blocked } = store.get();
      const sinceMs = blocked?.by === step.by ? blocked.sinceMs : effects.now();
      store.update((state) => ({ ...state, blocked: { by: step.by, sinceMs } }));
      // What has only just begun is often over at once.
      return Math.min(Math.max((effects.now() - sinceMs) / 10, 1000), LONGEST_SLEEP_MS);
    }
    case "session":
      store.update((state) => beforeSession(state, step.kind));
      await effects.runSession(step.kind, (state, report) => afterSession(state, step.kind, report, moment()));
      return 0;
    case "give-up":
      store.update((state) => ({ ...state, hasGivenUp: true }));
      return 0;
    default: {
      // Counted first, so that a remedy that ends the warden is not tried for ever.
      store.update(withRemedyTried);
      const remedy = step.type === "renew" ? effects.renewSystem() : effects.restartBox().then(() => true);
      const isDone = await remedy.catch(() => false);
      store.update((state) => (isDone ? { ...state, unmended: undefined } : withRemedyTried(state)));
      return 0;
    }
  }
}
