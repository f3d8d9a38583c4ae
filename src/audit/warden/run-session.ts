import { setTimeout as sleep } from "node:timers/promises";
import { chooseProvider } from "../../agents/choose.ts";
import { adviseAccess } from "../../agents/usable.ts";
import { CommandFailure } from "../../box/command-output.ts";
import { describeSettingProblem } from "../../journal/describe.ts";
import { hasCompleted } from "../../journal/entry.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened, shortTime } from "../../lib/plain-text.ts";
import { focusOnProvider, type LoginStatus } from "../../login/status.ts";
import type { Installed } from "../../policy/installed.ts";
import type { SessionReport } from "../../sessions/control/session.ts";
import { isCapReached } from "../../sessions/outcome.ts";
import { runParallelSession } from "../../sessions/warden/parallel-session.ts";
import { newSessionId } from "../../sessions/warden/sessions.ts";
import type { StorageWatch } from "../../storage/warden/watch.ts";
import type { Warden } from "../../warden/context.ts";
import { gateStatus } from "../../warden/gate-client.ts";
import type { Assignment, RunContext } from "../environment.ts";
import type { RunSpec } from "../protocol.ts";

/** Where the sessions, and the wait that the model's service has asked for, are kept. */
type SessionRecords = {
  open(id: string): void;
  close?(id: string, report: SessionReport): void;
  isBudgetSpent?(id: string, costUsd: number): boolean;
  notBeforeMs(): number | undefined;
  holdUntil(timeMs: number): void;
};

export type SessionServices = {
  warden: Warden;
  /** The critic of a "task" holds one of the queue's slots, so it gives up where the others would wait for long. */
  kind: RunSpec["kind"] | "task";
  /** The id of the task, for a critic. */
  reviews?: string;
  installed: Installed;
  signal: AbortSignal;
  shortage?: StorageWatch["shortage"];
  records: SessionRecords;
};

const LOOK_EVERY_MS = 2000;
const LONGEST_BACK_OFF_MS = 30 * 60_000;
const CRITIC_WAITS_MS = 5 * 60_000;
const CRITIC_SETBACKS = 2;
export const WAITING_ALERT = "run-waits";

export const describeToolUse = ({ name, text }: { name: string; text: string }) =>
  `${shortened(`${name} ${text}`.replace(/\s+/g, " "), 100)}\n`;

type Blocker = { text: string; next?: string; isLasting?: boolean };

function findBlocker(
  status: LoginStatus | undefined,
  provider: string,
  box: string,
  notBeforeMs = 0,
): Blocker | undefined {
  if (Date.now() < notBeforeMs)
    return {
      text: `the model's service, until ${shortTime(notBeforeMs)} UTC`,
      isLasting: notBeforeMs - Date.now() > CRITIC_WAITS_MS,
    };
  if (!status) return { text: "the gate" };
  const gate = focusOnProvider(status, provider);
  if (!gate.model || gate.model.rejected)
    return { text: "a login", next: adviseAccess(status, provider, box), isLasting: true };
  if (!gate.spend) return { text: "the gate" };
  const next = "To continue sooner, raise model.daily_cap_usd and run `walledbox apply`.";
  return isCapReached(gate) ? { text: "00:00 UTC, since the daily cap is reached", next, isLasting: true } : undefined;
}

async function waitForModel(services: SessionServices, { onOutput, request }: Assignment): Promise<void> {
  const { warden, records, kind, installed, signal, shortage } = services;
  const provider = chooseProvider(installed, request);
  for (;;) {
    const gate = (await gateStatus())?.logins;
    const forSpace = (await shortage?.()) && { text: "free disk space in the box", next: "See `walledbox storage`." };
    const blocker: Blocker | undefined = forSpace || findBlocker(gate, provider, installed.name, records.notBeforeMs());
    if (!blocker) return kind === "task" ? undefined : warden.alerts.clear(WAITING_ALERT);
    const { text, next, isLasting } = blocker;
    if (kind === "task" && isLasting) throw new CommandFailure(`It would have had to wait for ${text}.`, { next });
    onOutput(`waiting for ${text}\n`);
    if (next && kind !== "task")
      warden.alerts.raise({ cause: WAITING_ALERT, text: `The ${kind} waits for ${text}.`, next });
    await sleep(LOOK_EVERY_MS, undefined, { signal });
  }
}

async function runOnce(services: SessionServices, work: Assignment) {
  const { warden, records, kind, signal } = services;
  await waitForModel(services, work);
  signal.throwIfAborted();
  const id = newSessionId();
  records.open(id);
  const report = await runParallelSession(warden, {
    ...work,
    reviews: services.reviews,
    isBudgetSpent: (costUsd) => records.isBudgetSpent?.(id, costUsd) ?? false,
    id,
    kind,
    signal,
    answerFormat: { schema: work.shape },
    onEntry(entry) {
      if (entry.type === "tool") work.onOutput(describeToolUse(entry));
    },
  });
  records.close?.(id, report);
  signal.throwIfAborted();
  // The run is then taken up again, but only so often: it may be an agent that ends the box.
  if (report.stopped === "box" || report.stopped === "engine") throw new Failure(report.summary);
  if (report.startError) throw report.startError;
  return report;
}

/** Runs sessions until one ends by the agent's own doing. What the model's service cuts short is no try. */
export async function runAssignment(services: SessionServices, work: Assignment): ReturnType<RunContext["session"]> {
  const { installed, records } = services;
  for (let setbacks = 0; ; setbacks++) {
    const { outcome, cause, retryAtMs = 0, summary, result, settings } = await runOnce(services, work);
    const problems = (settings?.problems ?? []).map(describeSettingProblem);
    const failed = (text: string) => ({ problem: [text, ...problems].join(" ") });
    if (hasCompleted(outcome) && result?.answer !== undefined) return { answer: result.answer };
    if (hasCompleted(outcome)) return failed("The session ended without an answer in the required shape.");
    if (outcome === "failed" || outcome === "stalled") return failed(`The session ${outcome}: ${summary}`);
    if (cause === "budget") throw new CommandFailure(summary);
    if (services.kind === "task" && setbacks >= CRITIC_SETBACKS)
      throw new CommandFailure(`Its sessions were cut short ${setbacks + 1} times. ${summary}`);
    const backOffMs = doubledMs(installed.walls.sessions.back_off_seconds * 1000, setbacks, LONGEST_BACK_OFF_MS);
    records.holdUntil(Math.max(records.notBeforeMs() ?? 0, retryAtMs, Date.now() + backOffMs));
  }
}
