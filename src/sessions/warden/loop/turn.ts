import type { SessionReport } from "../../control/session.ts";
import { chooseWork, type LoopState } from "../../loop-state.ts";
import type { SessionWalls } from "../../settings.ts";
import { afterSession, rested } from "./after-session.ts";
import { type Conditions, chooseSleep, nextStep, type Step } from "./next-step.ts";
import type { Store } from "./store.ts";

type LoopKind = Extract<Step, { type: "session" }>["kind"];

/** All that the loop does to anything but its state. */
export type LoopEffects = {
  now(): number;
  walls(): Promise<SessionWalls>;
  look(): Promise<Conditions>;
  /** Sets the state's `running` before its first await, and clears it when the round of the queue is over. */
  runRound(): Promise<void>;
  /** Sets the state's `running` before its first await, and clears it in the write that stores `settle`'s answer. */
  runSession(
    kind: Exclude<LoopKind, "task">,
    settle: (state: LoopState, report: SessionReport) => LoopState,
  ): Promise<void>;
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
  const task = kind === "work" && state.task ? { ...state.task, done: undefined } : state.task;
  return { ...begun, counts: { ...state.counts, cleanups: 0 }, task };
}

const sleepFor = (effects: LoopEffects, untilMs = Infinity) =>
  Math.min(Math.max(untilMs - effects.now(), 0), LONGEST_SLEEP_MS);

/** Gives how long to sleep before the next look. */
function noteBlock(store: Store, by: Extract<Step, { type: "blocked" }>["by"], nowMs: number): number {
  const { blocked } = store.get();
  const sinceMs = blocked?.by === by ? blocked.sinceMs : nowMs;
  store.update((state) => ({ ...state, blocked: { by, sinceMs } }));
  // What has only just begun is often over at once.
  return Math.min(Math.max((nowMs - sinceMs) / 10, 1000), LONGEST_SLEEP_MS);
}

/**
 * The loop's own decision, for one more session in a round of the queue. It resolves to 0 if that may start, and
 * otherwise to how long to sleep before asking again. Any other step waits for the round to end.
 */
export async function takeTurnInRound(store: Store, effects: LoopEffects): Promise<number> {
  const walls = await effects.walls();
  const findSleep = () =>
    chooseWork(store.get()) === "task"
      ? chooseSleep({ ...store.get(), running: undefined }, { nowMs: effects.now(), walls })
      : { type: "sleep" as const, untilMs: undefined };

  store.update((state) => onClock(state, effects.now()));
  const afterLook = (conditions: Conditions): Step => findSleep() ?? nextStep(store.get(), conditions, effects.now());
  const step = findSleep() ?? afterLook(await effects.look());
  if (step.type === "blocked") return noteBlock(store, step.by, effects.now());
  if (step.type === "sleep") return Math.max(sleepFor(effects, step.untilMs), 1);
  if (step.type !== "session" || step.kind !== "task") return LONGEST_SLEEP_MS;
  store.update((state) => beforeSession(state, "task"));
  return 0;
}

/** Takes the loop's next step, and resolves to how long to sleep before the one after. */
export async function takeTurn(store: Store, effects: LoopEffects): Promise<number> {
  const walls = await effects.walls();
  const moment = () => ({ nowMs: effects.now(), walls });

  store.update((state) => onClock(state, effects.now()));
  const early = chooseSleep(store.get(), moment());
  if (early) return sleepFor(effects, early.untilMs);
  const conditions = await effects.look();
  // The owner may have acted during the look.
  const step = chooseSleep(store.get(), moment()) ?? nextStep(store.get(), conditions, effects.now());

  switch (step.type) {
    case "sleep":
      return sleepFor(effects, step.untilMs);
    case "blocked":
      return noteBlock(store, step.by, effects.now());
    case "session":
      store.update((state) => beforeSession(state, step.kind));
      if (step.kind === "task") await effects.runRound().then(() => store.update((state) => rested(state, moment())));
      else await effects.runSession(step.kind, (state, report) => afterSession(state, step.kind, report, moment()));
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
