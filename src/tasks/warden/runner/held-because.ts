import { shortTime } from "../../../lib/plain-text.ts";
import { chooseWork, type LoopState } from "../../../sessions/loop-state.ts";

const REASONS = {
  held: "the box is being kept stopped",
  box: "the box is not up",
  gate: "the gate does not answer",
  login: "the model needs a login",
  cap: "the daily cap is reached",
  credit: "the model's account is out of credit",
  storage: "the box is low on disk space",
};

const OTHER_WORK = {
  once: "`run --once` has the box",
  repair: "the box is being repaired",
  "free-space": REASONS.storage,
  audit: "an audit has the box",
  wave: "a wave has the box",
  work: "the task of `run` has the box",
};

/** Why no queued task can start, unless it is only that every slot is taken or that it comes after another. */
export function findHeldBecause(state: LoopState, nowMs: number): string | undefined {
  const { running, blocked, wait } = state;
  if (state.isPaused) return "the agent is paused";
  if (state.hasGivenUp) return "sessions kept failing, and repairs did not help";
  if (!chooseWork(state)) return state.queue && "it is outside the working hours";
  if (running && running.kind !== "task") return OTHER_WORK[running.kind];
  if (blocked) return REASONS[blocked.by];
  if (wait && wait.untilMs > nowMs) {
    const until = `until ${shortTime(wait.untilMs)} UTC`;
    if (wait.reason === "limit") return `the subscription's limit is reached ${until}`;
    if (wait.reason === "busy") return `recent sessions or set-ups did not finish, so it waits ${until}`;
    if (wait.reason === "login" || wait.reason === "credit" || wait.reason === "storage") return REASONS[wait.reason];
  }
  return chooseWork(state) === "work" ? OTHER_WORK.work : undefined;
}
