// How a box stands, in one word. `status --json` and the dashboard both take it from here.

import type { BoxState } from "../box/activity.ts";
import type { WardenStatus } from "../box/warden-protocol.ts";
import type { Alert } from "../journal/alerts.ts";
import type { SessionKind } from "../journal/entry.ts";
import { isWardenAlive } from "../journal/sessions.ts";
import { counted } from "../lib/plain-text.ts";
import { focusOnProvider } from "../login/status.ts";
import { describeLoop, loopJson } from "../sessions/describe-loop.ts";
import type { LoopState } from "../sessions/loop-state.ts";
import { isCapReached } from "../sessions/outcome.ts";
import type { TaskReport } from "../tasks/report.ts";

export type WorkState = "working" | "waiting for you" | "paused" | "idle" | "out of budget" | "stopped" | "unknown";

type Signs = {
  box: { parts: { box: string; warden: string } };
  state: BoxState;
  /** Undefined if it is not running, or did not answer. */
  warden: WardenStatus | undefined;
  /** The box's own. The daily cap differs between a subscription and an API key. */
  provider: string | undefined;
  loop: LoopState;
  tasks: TaskReport;
  alerts: Alert[];
};

const stands = (workState: WorkState, detail: string) => ({ workState, detail });

const DOING: Record<SessionKind, string> = {
  work: "in a session",
  once: "in a single session",
  task: "on the queue of tasks",
  wave: "on a wave",
  audit: "on an audit",
  repair: "repairing the box",
  "free-space": "freeing disk space",
};

/** What each reason for the loop to start no session means to the owner. The others are short rests. */
const HELD_UP: Record<string, WorkState> = {
  cap: "out of budget",
  credit: "out of budget",
  limit: "out of budget",
  login: "waiting for you",
  "given-up": "waiting for you",
  held: "stopped",
  box: "stopped",
  gate: "stopped",
};

/** The task of `run` is in review too, but it has no branch to decide on. The inbox tells that it is done. */
export const awaitedReviews = ({ groups }: TaskReport) => groups.reviews.filter(({ source }) => source.type !== "run");

function describeAwaited({ loop, tasks, alerts }: Signs): string {
  const questions = loop.questions.length + tasks.groups.questions.length + tasks.otherQuestions;
  const reviews = awaitedReviews(tasks).length;
  const parts = [
    questions > 0 && `${counted(questions, "question")} to answer`,
    reviews > 0 && `${counted(reviews, "task")} to review`,
    alerts.some(({ cause }) => cause === "proposal") && "a proposal to decide on",
  ];
  return parts.filter(Boolean).join(", ");
}

function decideWhileUp(signs: Signs, { logins }: WardenStatus) {
  const { running, isPaused } = signs.loop;
  const loop = { ...signs.loop, running: undefined };
  const { state: phase, reason } = loopJson(loop);
  const heldUp = reason && HELD_UP[reason];
  // A round of the queue keeps the box while it waits to start its next session.
  if (running && !(running.kind === "task" && heldUp))
    return stands("working", isPaused ? "pauses after this session" : DOING[running.kind]);
  const detail = describeLoop(loop);
  if (phase === "paused") return stands("paused", detail);
  if (heldUp) return stands(heldUp, detail);
  // The wait after sessions that made no commit lasts for hours.
  if (phase === "working" && reason !== "idle") return stands("working", detail);
  const awaited = describeAwaited(signs);
  if (awaited) return stands("waiting for you", awaited);
  const isCapped = logins && isCapReached(signs.provider ? focusOnProvider(logins, signs.provider) : logins);
  return isCapped ? stands("out of budget", "the daily cap is reached") : stands("idle", detail);
}

/** The loop's stored state is only as new as the warden's last moment, so it counts only while the warden answers. */
export function decideWorkState(signs: Signs): { workState: WorkState; detail: string } {
  const { box, state, warden } = signs;
  if (state !== "running" && state !== "degraded") return stands("stopped", `the box is ${state}`);
  if (warden && box.parts.box === "running") return decideWhileUp(signs, warden);
  if (!warden && isWardenAlive(box)) return stands("unknown", "the warden does not answer");
  return box.parts.box === "running"
    ? stands("unknown", "the warden is not running")
    : stands("stopped", "the box is not running");
}
