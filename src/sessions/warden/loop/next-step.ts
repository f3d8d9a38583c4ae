import { doubledMs } from "../../../lib/backoff.ts";
import type { LoginStatus } from "../../../login/status.ts";
import { chooseWork, findIdleReason, type LoopState } from "../../loop-state.ts";
import { isCapReached } from "../../outcome.ts";
import type { Moment } from "./after-session.ts";

const FAILURES_BEFORE_REPAIR = 3;
/** A box that will not come up for this long has its sessions tried anyway, so that the remedies are reached. */
const WAIT_FOR_BOX_MS = 60_000;

const LONGEST_SOFT_WAIT_MS = 5 * 60_000;

// Each is tried when a session has failed since the one before. A repair may run in a box that has been fixed a little.
const REMEDIES = ["repair", "restart", "repair", "renew", "repair"] as const;

type Sleep = { type: "sleep"; untilMs?: number };

export type Step =
  | Sleep
  | { type: "blocked"; by: NonNullable<LoopState["blocked"]>["by"] }
  | { type: "session"; kind: "work" | "task" | "repair" | "free-space" }
  | { type: "restart" | "renew" | "give-up" };

export type Conditions = { box: "up" | "held" | "down"; gate: LoginStatus | undefined; isShortOfRoom: boolean };

/** What can be decided without a look at the box. Undefined means that one is needed. */
export function chooseSleep(state: LoopState, { nowMs, walls }: Moment): Sleep | undefined {
  if (state.running || findIdleReason(state)) return { type: "sleep" };
  const { wait } = state;
  // That `run` delivers nothing is no reason for the queue to wait.
  if (!wait || (wait.reason === "idle" && chooseWork(state) === "task")) return undefined;
  // These two end as soon as their cause has gone.
  const isSoft = wait.reason === "login" || wait.reason === "storage";
  // A cause that only seems to have gone must not make the loop spin.
  const restMs = doubledMs(walls.rest_seconds * 1000, Math.max(state.counts.setbacks - 1, 0), LONGEST_SOFT_WAIT_MS);
  const untilMs = isSoft ? wait.fromMs + restMs : wait.untilMs;
  return nowMs < untilMs ? { type: "sleep", untilMs } : undefined;
}

function chooseRepair({ counts, unmended }: LoopState): Step | undefined {
  if (!unmended || counts.failures < FAILURES_BEFORE_REPAIR) return undefined;
  // No restart will change the model's mind.
  const remedy = unmended === "model" && counts.remedies > 0 ? undefined : REMEDIES[counts.remedies];
  return remedy === "repair" ? { type: "session", kind: remedy } : { type: remedy ?? "give-up" };
}

/** What the loop does once its rest is over. */
export function nextStep(state: LoopState, { box, gate, isShortOfRoom }: Conditions, nowMs: number): Step {
  const { blocked, wait } = state;
  const isWaitingForBox = blocked?.by !== "box" || nowMs - blocked.sinceMs < WAIT_FOR_BOX_MS;
  const isWaitingFor = (reason: string) => wait?.reason === reason && nowMs < wait.untilMs;

  if (box === "held") return { type: "blocked", by: "held" };
  if (!gate) return { type: "blocked", by: "gate" };
  if (!gate.model || (gate.model.rejected && isWaitingFor("login"))) return { type: "blocked", by: "login" };
  if (!gate.spend) return { type: "blocked", by: "gate" };
  if (isCapReached(gate)) return { type: "blocked", by: "cap" };
  if (box === "down" && isWaitingForBox) return { type: "blocked", by: "box" };
  if (isShortOfRoom && isWaitingFor("storage")) return { type: "sleep", untilMs: wait?.untilMs };
  return chooseRepair(state) ?? { type: "session", kind: isShortOfRoom ? "free-space" : (chooseWork(state) ?? "work") };
}
