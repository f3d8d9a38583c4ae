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
import { createRunContext, createWaveContext, meter } from "./box-environment.ts";
import { WAITING_ALERT } from "./run-session.ts";
import { openRunStore } from "./run-store.ts";
import { waitForBox } from "./wait-for-box.ts";
import { cancelWaveTasks, releaseWaveTasks } from "./wave-tasks.ts";

const LOOK_EVERY_MS = 300;
const ATTEMPTS = 5;
const LONGEST_RETRY_MS = 30_000;
const ALERT = "run-ended";

type Parts = {
  loop: Pick<Loop, "reserveBox" | "holdSessions" | "interrupt" | "status">;
  storage: StorageWatch;
  queue: Queue;
};

/** Carries out the owner's audits and waves, one at a time. A run that was cut short goes on from what it had stored. */
export function startRuns(warden: Warden, { loop, storage, queue }: Parts) {
  const store = openRunStore(PATHS.journal, warden.alerts.reportDamage);
  const running = () => (store.latest()?.state === "running" ? store.latest() : undefined);
  const isPaused = () => loop.status().state === "paused";
  let progress: Progress = { steps: [], events: [] };
  let stoppingWave: AbortController | undefined;
  let working = Promise.resolve();

  function showWait(reason?: string): void {
    progress.waiting = reason;
    const detail = reason && `waiting for ${reason}`;
    progress.events = progress.events.map((event) => (event.status === "running" ? { ...event, detail } : event));
  }

  async function attempt(run: Run, signal: AbortSignal): Promise<void> {
    progress.waiting = undefined;
    if (!running()) return;
    const installed = await warden.installed();
    const services = { warden, store, queue, kind: run.order.kind, shortage: storage.shortage, installed, signal };
    try {
      const plan = await (run.order.kind === "audit"
        ? planAudit(createRunContext(services, run.id, showWait), run.order)
        : planWave(createWaveContext(services, run.id, showWait), run.order));
      progress = { steps: plan.steps.map(({ id, title, needs }) => ({ id, title, needs })), events: [] };
      const onEvent = (event: StepEvent) => {
        progress.events = [...progress.events.filter(({ id }) => id !== event.id), event];
      };
      await runGraph(plan.steps, { onEvent, signal });
      await meter(services);
      // The results are in the report, and are no longer needed.
      if (running()) store.change(() => ({ state: "done", report: plan.report(), results: {} }));
    } finally {
      await meter(services);
    }
  }

  function onWait(reason: string): void {
    progress.waiting = reason;
  }

  /** An attempt that is interrupted has not failed. */
  function attemptUntil(run: Run, signal: AbortSignal): Promise<void> {
    return attempt(run, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
  }

  /** The queue's runner needs the box for the wave's tasks, so the wave itself works beside it. */
  async function attemptWave(run: Run): Promise<void> {
    // This resolves once the agents that an earlier warden left have been ended.
    await loop.holdSessions(async () => {});
    stoppingWave = new AbortController();
    const watch = setInterval(() => isPaused() && stoppingWave?.abort(), LOOK_EVERY_MS);
    await attemptUntil(run, stoppingWave.signal).finally(() => clearInterval(watch));
  }

  function attemptAudit(run: Run): Promise<void> {
    onWait("the box, which an audit needs to itself");
    return loop.reserveBox("audit", `The audit ${run.id}`, (signal) => attemptUntil(run, signal));
  }

  async function runToEnd(): Promise<void> {
    for (let run = running(), failures = 0; run; run = running()) {
      try {
        await waitForBox({
          supervisor: warden.supervisor,
          shortage: storage.shortage,
          isPaused,
          isCancelled: () => !running(),
          onWait,
        });
        if (running()) await (run.order.kind === "wave" ? attemptWave(run) : attemptAudit(run));
      } catch (error) {
        const problem = describeFailure(error);
        const isHopeless = ++failures >= ATTEMPTS || (error instanceof Failure && error.exitCode === 2);
        if (isHopeless && running()) store.change(() => ({ state: "failed", problem }));
        else progress.waiting = `another attempt, after this: ${problem}`;
      }
      await waitUntil(() => !running(), { withinMs: doubledMs(1000, failures, LONGEST_RETRY_MS) });
    }
    const { id, order, state, report, problem } = store.latest() ?? {};
    warden.alerts.clear(WAITING_ALERT);
    releaseWaveTasks(queue, undefined);
    if (state === "cancelled") return;
    const ending = report ? `has ended: ${report.summary}.` : `failed: ${problem}`;
    const text = shortened(`The ${order?.kind} ${id} ${ending}`, 500);
    warden.alerts.raise({ cause: ALERT, text, next: `See \`walledbox ${order?.kind} --show ${id}\`.` });
  }

  releaseWaveTasks(queue, running()?.id);
  if (running()) working = runToEnd();

  warden.serve(CANCEL_RUN, async () => {
    const other = running();
    if (!other) throw new Failure("No audit or wave is running.");
    cancelWaveTasks(queue, other.id);
    store.change(() => ({ state: "cancelled" }));
    stoppingWave?.abort();
    await loop.interrupt("audit");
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
