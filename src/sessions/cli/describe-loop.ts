import { shortTime } from "../../lib/plain-text.ts";
import { dormancyOf, type LoopState, phaseOf } from "../loop-state.ts";

const DORMANCIES = {
  paused: "paused",
  "no-task": "no task",
  "given-up": "stopped, since no repair has helped",
  done: "done, and asleep until there is something new",
};

const REASONS = {
  held: "the box is being kept stopped",
  box: "waiting for the box to come up",
  gate: "waiting for the gate",
  login: "needs login",
  cap: "waiting for 00:00 UTC, since the daily cap is reached",
  rest: "between sessions",
  failure: "between sessions, after a failure",
  idle: "backing off, since sessions deliver nothing",
  storage: "backing off, since the box is still short of room",
  busy: "backing off, since sessions were cut short",
  limit: "waiting for the subscription's limit to reset",
  credit: "out of credit, or at the account's spending limit",
};

function standingOf(state: LoopState) {
  const isHeldUp = !state.running && !dormancyOf(state);
  const reason = isHeldUp ? (state.blocked?.by ?? state.wait?.reason) : undefined;
  return { reason, untilMs: reason && !state.blocked ? state.wait?.untilMs : undefined };
}

export function describeLoop(state: LoopState): string {
  const dormancy = dormancyOf(state);
  if (dormancy) return DORMANCIES[dormancy];
  const { reason, untilMs = 0 } = standingOf(state);
  const next = untilMs > Date.now() ? `; the next session starts at ${shortTime(untilMs)} UTC` : "";
  return reason ? `${REASONS[reason]}${next}` : "working";
}

export function loopJson(state: LoopState) {
  const { reason = null, untilMs } = standingOf(state);
  return {
    state: phaseOf(state),
    reason: dormancyOf(state) === "given-up" ? "given-up" : reason,
    until: untilMs === undefined ? null : new Date(untilMs).toISOString(),
    task: state.task?.text ?? null,
    failures: state.counts.failures,
    waitingMessages: state.messages.length,
    openQuestions: state.questions.length,
  };
}
