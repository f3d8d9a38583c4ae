import { setTimeout as sleep } from "node:timers/promises";
import { PATHS } from "../../box/paths.ts";
import { describeFailure, type StepEvent } from "../../box/step-event.ts";
import { runGraph } from "../../box/step-graph.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { waitUntil } from "../../lib/wait.ts";
import type { Loop } from "../../sessions/warden/loop/loop.ts";
import { newSessionId } from "../../sessions/warden/sessions.ts";
import type { StorageWatch } from "../../storage/warden/watch.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import type { Warden } from "../../warden/context.ts";
import { planAudit } from "../audit.ts";
import { CANCEL_RUN, type Progress, type Run, START_RUN, WATCH_RUN } from "../protocol.ts";
import { planWave } from "../wave.ts";
import { createRunContext } from "./box-environment.ts";
import { meter, WAITING_ALERT } from "./run-session.ts";
import { openRunStore } from "./run-store.ts";
import { waitForBox } from "./wait-for-box.ts";

const LOOK_EVERY_MS = 300;
const ATTEMPTS = 5;
const LONGEST_RETRY_MS = 30_000;
const ALERT = "run-ended";

type Parts = { loop: Pick<Loop, "reserveBox" | "interrupt" | "status">; storage: StorageWatch; queue: Queue };

/** Carries out the owner's audits and waves, one at a time. A run that was cut short goes on from what it had stored. */
export function startRuns(warden: Warden, { loop, storage }: Parts) {
  const store = openRunStore(PATHS.journal, warden.alerts.reportDamage);
  const running = () => (store.latest()?.state === "running" ? store.latest() : undefined);
  let progress: Progress = { steps: [], events: [] };
  let working = Promise.resolve();

  async function attempt(run: Run, signal: AbortSignal): Promise<void> {
    progress.waiting = undefined;
    if (!running()) return;
    const installed = await warden.installed();
    const services = { warden, store, kind: run.order.kind, shortage: storage.shortage, installed, signal };
    try {
      const context = createRunContext(services, run.id, (reason) => {
        progress.waiting = reason;
        const detail = reason && `waiting for ${reason}`;
        progress.events = progress.events.map((event) => (event.status === "running" ? { ...event, detail } : event));
      });
      const plan = await (run.order.kind === "audit" ? planAudit(context, run.order) : planWave(context, run.order));
      progress = { steps: plan.steps.map(({ id, title, needs }) => ({ id, title, needs })), events: [] };
      const onEvent = (event: StepEvent) => {
        progress.events = [...progress.events.filter(({ id }) => id !== event.id), event];
      };
      await runGraph(plan.steps, { onEvent, signal });
      await meter(services);
      // The results are in the report, and are no longer needed.
      store.change(() => ({ state: "done", report: plan.report(), results: {} }));
    } finally {
      await meter(services);
    }
  }

  function onWait(reason: string): void {
    progress.waiting = reason;
  }

  /** An attempt that is interrupted has not failed. */
  function attemptWithBox(run: Run): Promise<void> {
    return loop.reserveBox(run.order.kind, `The ${run.order.kind} ${run.id}`, (signal) =>
      attempt(run, signal).catch((error) => {
        if (!signal.aborted) throw error;
      }),
    );
  }

  async function runToEnd(): Promise<void> {
    for (let run = running(), failures = 0; run; run = running()) {
      try {
        await waitForBox({
          supervisor: warden.supervisor,
          shortage: storage.shortage,
          isPaused: () => loop.status().state === "paused",
          isCancelled: () => !running(),
          onWait,
        });
        onWait("the agent, which is in another session");
        if (running()) await attemptWithBox(run);
      } catch (error) {
        const problem = describeFailure(error);
        const isHopeless = ++failures >= ATTEMPTS || (error instanceof Failure && error.exitCode === 2);
        if (isHopeless) store.change(() => ({ state: "failed", problem }));
        else progress.waiting = `another attempt, after this: ${problem}`;
      }
      await waitUntil(() => !running(), { withinMs: doubledMs(1000, failures, LONGEST_RETRY_MS) });
    }
    const { id, order, state, report, problem } = store.latest() ?? {};
    warden.alerts.clear(WAITING_ALERT);
    if (state === "cancelled") return;
    const ending = report ? `has ended: ${report.summary}.` : `failed: ${problem}`;
    const text = shortened(`The ${order?.kind} ${id} ${ending}`, 500);
    warden.alerts.raise({ cause: ALERT, text, next: `See \`walledbox ${order?.kind} --show ${id}\`.` });
  }

  if (running()) working = runToEnd();

  warden.serve(CANCEL_RUN, async () => {
    const other = running();
    if (!other) throw new Failure("No audit or wave is running.");
    store.change(() => ({ state: "cancelled" }));
    await loop.interrupt(other.order.kind);
    return working;
  });
  warden.serve(WATCH_RUN, async (request, reply) => {
    for (let told = ""; ; await sleep(LOOK_EVERY_MS)) {
      const isOver = running()?.id !== request.id;
      if (store.latest()?.id === request.id && told !== JSON.stringify(progress))
        reply({ type: "result", value: progress });
      told = JSON.stringify(progress);
      if (isOver) return;
    }
  });
  warden.serve(START_RUN, async (request) => {
    const other = running();
    if (!other) await working;
    if (running())
      throw new Failure(`The ${other?.order.kind} ${other?.id} is still running.`, {
        next: `Follow it with \`walledbox ${other?.order.kind} --show\`, or end it with --cancel.`,
      });
    const id = newSessionId();
    const startedAt = new Date().toISOString();
    store.save({ format: 1, id, order: request.order, startedAt, state: "running", costUsd: 0, results: {} });
    warden.alerts.clear(ALERT);
    progress = { steps: [], events: [] };
    working = runToEnd();
    return id;
  });
  return {
    status: () => running() && { id: running()?.id ?? "", kind: running()?.order.kind ?? "" },
  };
}
