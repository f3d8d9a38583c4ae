import { hasCompleted, type SessionKind } from "../../../journal/entry.ts";
import { doubledMs } from "../../../lib/backoff.ts";
import type { SessionReport } from "../../control/session.ts";
import { type LoopState, NO_COUNTS, type Wait } from "../../loop-state.ts";
import type { SessionWalls } from "../../settings.ts";

export type Moment = { nowMs: number; walls: SessionWalls };
export type Report = Omit<SessionReport, "summary">;

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const LONGEST_MS = { busy: 30 * MINUTE_MS, idle: 6 * HOUR_MS, storage: 6 * HOUR_MS };
/** The longest limit is a week's. */
const LONGEST_LIMIT_MS = 8 * 24 * HOUR_MS;
const CRASHES_EXCUSED = 3;
const CLOCKS_DIFFER_MS = 5000;
/** The model's service can fix either of these with no sign to the gate. */
const RETRY_MS = { login: HOUR_MS, credit: 30 * MINUTE_MS };

function makeWait(reason: Wait["reason"], lengthMs: number, { nowMs, walls }: Moment): Wait {
  return { reason, fromMs: nowMs, untilMs: nowMs + Math.max(lengthMs, walls.rest_seconds * 1000) };
}

/** The wait that has doubled `times - 1` times. */
function backOff(reason: keyof typeof LONGEST_MS, times: number, moment: Moment): Wait {
  if (times < 1) return makeWait("rest", 0, moment);
  return makeWait(reason, doubledMs(moment.walls.back_off_seconds * 1000, times - 1, LONGEST_MS[reason]), moment);
}

/** With the usual rest, unless the box is already waiting for something. */
export function rested(state: LoopState, moment: Moment): LoopState {
  const { wait } = state;
  return wait && wait.reason !== "idle" && wait.untilMs > moment.nowMs
    ? state
    : { ...state, wait: makeWait("rest", 0, moment) };
}

/** A session that succeeded has acted on the messages that it was given. */
export function withoutToldMessages(state: LoopState, report: Pick<Report, "outcome">): LoopState {
  const told = hasCompleted(report.outcome) ? (state.running?.told ?? []) : [];
  return { ...state, messages: state.messages.filter(({ id }) => !told.includes(id)) };
}

function afterSuccess(state: LoopState, kind: SessionKind, report: Report, moment: Moment): LoopState {
  const counts = { ...state.counts, setbacks: 0 };
  // Whether a repair worked is shown by the session after it.
  if (kind === "repair") return { ...state, counts, unmended: undefined, wait: makeWait("rest", 0, moment) };
  if (kind === "free-space") {
    const wait = backOff("storage", counts.cleanups, moment);
    return { ...state, counts: { ...counts, cleanups: counts.cleanups + 1 }, unmended: undefined, wait };
  }
  // The queue keeps its own count for each task, and the next task need not wait.
  if (kind === "task")
    return { ...state, counts: { ...NO_COUNTS, idle: counts.idle }, unmended: undefined, wait: undefined };
  const idle = report.hasDelivered || state.task?.done ? 0 : counts.idle + 1;
  return { ...state, counts: { ...NO_COUNTS, idle }, unmended: undefined, wait: backOff("idle", idle - 1, moment) };
}

function afterFailure(state: LoopState, kind: SessionKind, report: Report, moment: Moment): LoopState {
  // While the work goes forward between failures, the remedies are not used up.
  const hasRecovered = (kind === "work" || kind === "task") && report.hasDelivered && state.counts.remedies > 0;
  const counts = hasRecovered ? NO_COUNTS : state.counts;
  return {
    ...state,
    counts: { ...counts, failures: counts.failures + 1 },
    unmended: report.cause === "refusal" ? "model" : "box",
    wait: makeWait("failure", 0, moment),
  };
}

function afterSetback(state: LoopState, kind: SessionKind, report: Report, moment: Moment): LoopState {
  const setbacks = report.hasDelivered ? 1 : state.counts.setbacks + 1;
  const busy = backOff("busy", setbacks, moment);
  const askedMs = Math.min((report.retryAtMs ?? 0) - moment.nowMs, LONGEST_LIMIT_MS);
  const waits: Partial<Record<Report["outcome"], Wait>> = {
    limit: askedMs > 0 ? makeWait("limit", askedMs + CLOCKS_DIFFER_MS, moment) : busy,
    "back-off": makeWait("busy", Math.max(busy.untilMs - moment.nowMs, Math.min(askedMs, 24 * HOUR_MS)), moment),
    "needs-login": makeWait("login", RETRY_MS.login, moment),
    // The cap itself is looked at before each session.
    "out-of-money":
      report.cause === "credit" ? makeWait("credit", RETRY_MS.credit, moment) : backOff("busy", setbacks - 1, moment),
  };
  // A repair that was cut short has not been tried.
  const remedies = state.counts.remedies - (kind === "repair" && state.counts.remedies > 0 ? 1 : 0);
  const unmended = kind === "repair" ? (state.unmended ?? "box") : state.unmended;
  const isForProvider = report.outcome === "limit" || report.outcome === "back-off" || report.cause === "credit";
  const wait = {
    ...(waits[report.outcome] ?? backOff("busy", setbacks - 2, moment)),
    ...(isForProvider && { isForProvider }),
  };
  return { ...state, counts: { ...state.counts, setbacks, remedies }, unmended, wait };
}

/** The loop's state once one of its sessions has ended. Only a stall or a failure counts toward repair. */
export function afterSession(before: LoopState, kind: SessionKind, report: Report, moment: Moment): LoopState {
  const isBriefed = kind === "work" && report.hasReachedModel;
  const briefedAtMs = isBriefed ? (before.running?.startedAtMs ?? moment.nowMs) : before.briefedAtMs;
  const state = { ...withoutToldMessages(before, report), briefedAtMs };
  if (report.cause === "budget") return rested(state, moment);
  // A repair session would remove rules that the owner may want.
  if (hasCompleted(report.outcome)) return afterSuccess(state, kind, report, moment);
  // Something in a box that ends in session after session is ending it, and only a repair gets past that.
  const keepsCrashing = report.stopped === "box" && !report.hasDelivered && state.counts.setbacks >= CRASHES_EXCUSED;
  const isFailure = report.outcome === "failed" || report.outcome === "stalled" || keepsCrashing;
  return (isFailure ? afterFailure : afterSetback)(state, kind, report, moment);
}

/** The same, for one of the sessions that run side by side in a round of the queue. */
export function afterSessionInRound(before: LoopState, report: Report, startedAtMs: number, moment: Moment): LoopState {
  const after = afterSession(before, "task", report, moment);
  const { wait, counts } = before;
  if (!wait || wait.fromMs <= startedAtMs || wait.reason === "rest" || wait.reason === "failure") return after;
  // Another session has met a setback since this one began. One outage counts once, and the longer wait holds.
  const longer =
    after.wait && after.wait.untilMs > wait.untilMs && after.wait.reason !== wait.reason ? after.wait : wait;
  const askedFor = (report.retryAtMs ?? 0) > longer.untilMs ? after.wait : undefined;
  return { ...after, counts: { ...after.counts, setbacks: counts.setbacks }, wait: askedFor ?? longer };
}

/** The same, for a session whose warden ended. One beside the loop changes nothing. */
export function afterAbandoned(state: LoopState, moment: Moment): LoopState {
  const kind = state.running?.kind ?? "once";
  const report = { outcome: "interrupted", hasDelivered: false, hasReachedModel: false } as const;
  return kind === "once" || kind === "audit" || kind === "wave" ? state : afterSession(state, kind, report, moment);
}
