import { Failure } from "../../lib/failure.ts";
import { loginCommand } from "../../providers/provider.ts";
import { type Attempt, spentUsd } from "../attempt/attempt.ts";
import type { Cell } from "../attempt/cells.ts";
import { cellsToRun, type RatingJob, ratingsToGet } from "../attempt/progress.ts";
import { plannedAgent } from "../plan/agents.ts";
import { judgeRequest, ratingFrom } from "../run/judge.ts";
import type { JobResult, Worker } from "./worker.ts";

const TRIES_IN_ONE_RUN = 2;
const MAX_ERRORS_IN_A_ROW = 6;
const KEPT = "Finished results are kept.";

export type Progress = { stage: "Running" | "Judging"; done: number; total: number; errors: number; spentUsd: number };
type Options = { workers: Worker[]; maxCostUsd: number; signal: AbortSignal; onProgress(progress: Progress): void };

/** Resolves to its error, if it had one. */
type Task = { key: string; run(worker: Worker): Promise<string | undefined> };

/** What would end every other job too. It is no fault of this one's, and is not held against it. */
function stopFor(
  { outcome, cause, retryAtMs }: JobResult,
  provider: string,
  atCap: () => Failure,
): Failure | undefined {
  const stop = (reason: string, step: string) => new Failure(reason, { next: `${step}, then run this again. ${KEPT}` });
  if (outcome === "needs-login")
    return stop("The gate has no working login to the model.", `Run \`${loginCommand(provider)}\``);
  if (outcome === "limit") {
    const wait = retryAtMs ? `Wait until ${new Date(retryAtMs).toISOString()}` : "Wait";
    return stop("The subscription's limit is reached.", wait);
  }
  if (outcome === "out-of-money")
    return cause === "credit"
      ? stop("The account has no credit, or has reached its spending limit.", "Add credit or raise the limit")
      : atCap();
  return outcome === "interrupted" ? new Failure("The run was interrupted.") : undefined;
}

/** Runs and judges whatever the attempt still lacks. Whatever ends it, each finished job is already on disk. */
export async function runAttempt(attempt: Attempt, options: Options): Promise<void> {
  const { workers, maxCostUsd, signal, onProgress } = options;
  const { plan, inputs } = attempt;
  const atCap = () =>
    new Failure(`The run stopped at its cost cap: it has spent $${spentUsd(attempt).toFixed(2)} of $${maxCostUsd}.`, {
      next: `Run it again with a higher --max-cost, which daily_cap_usd in your default walls.toml also bounds. ${KEPT}`,
    });
  const tries = new Map<string, number>();

  const cellTask = (cell: Cell): Task => ({
    key: cell.id,
    async run(worker) {
      const { probe, arm } = cell;
      const choice = plannedAgent(plan, arm);
      const done = await worker.run({ harness: inputs[arm], probe, choice, prompt: probe.prompt });
      const { reply, steps, canarySeen, error } = done;
      const stop = stopFor(done, choice.provider, atCap);
      const earlier = attempt.recordOf(cell);
      const failedTries = (earlier?.failedTries ?? 0) + Number(error !== undefined);
      const costUsd = (earlier?.costUsd ?? 0) + done.costUsd;
      if (!stop || canarySeen)
        attempt.saveRecord(cell, { format: 1, reply, steps, canarySeen, error, failedTries, costUsd });
      if (stop) throw stop;
      return error;
    },
  });

  const ratingTask = ({ cell, record, rater }: RatingJob): Task => ({
    key: `${cell.id} ${rater.name}`,
    async run(worker) {
      const { rubric } = inputs.suite;
      const choice = { ...plannedAgent(plan, "judge"), model: rater.model };
      const done = await worker.run({ harness: null, choice, ...judgeRequest(cell.probe, rubric, record) });
      const stop = stopFor(done, choice.provider, atCap);
      if (stop) throw stop;
      const rating = done.error === undefined ? ratingFrom(done.structured, cell.probe, rubric) : { error: done.error };
      attempt.saveRating(cell, rater, rating);
      return "error" in rating ? rating.error : undefined;
    },
  });

  let errorsInARow = 0;
  async function workThrough(stage: Progress["stage"], tasks: Task[]): Promise<void> {
    const waiting = [...tasks];
    const progress = { stage, done: 0, total: tasks.length, errors: 0 };
    const stops: unknown[] = [];
    const tell = () => onProgress({ ...progress, spentUsd: spentUsd(attempt) });
    async function keepBusy(worker: Worker): Promise<void> {
      for (let task = waiting.shift(); task && stops.length === 0; task = waiting.shift()) {
        signal.throwIfAborted();
        if (spentUsd(attempt) >= maxCostUsd) throw atCap();
        tries.set(task.key, (tries.get(task.key) ?? 0) + 1);
        const error = await task.run(worker);
        errorsInARow = error === undefined ? 0 : errorsInARow + 1;
        progress.done++;
        progress.errors += Number(error !== undefined);
        tell();
        if (errorsInARow >= MAX_ERRORS_IN_A_ROW) {
          throw new Failure(`${errorsInARow} jobs in a row failed. The last one: ${error}`, {
            next: `Remove the cause, then run this again. ${KEPT}`,
          });
        }
      }
    }
    tell();
    // Jobs that are under way are paid for, so they finish even when another worker stops.
    await Promise.all(workers.map((worker) => keepBusy(worker).catch((error) => stops.push(error))));
    if (stops.length > 0) throw stops[0];
  }

  const hasTries = ({ key }: Task) => (tries.get(key) ?? 0) < TRIES_IN_ONE_RUN;
  // Ratings can flag a probe, which brings more cells to run.
  for (;;) {
    const cells = cellsToRun(attempt).map(cellTask).filter(hasTries);
    const ratings = cells.length > 0 ? [] : ratingsToGet(attempt).map(ratingTask).filter(hasTries);
    if (cells.length > 0) await workThrough("Running", cells);
    else if (ratings.length > 0) await workThrough("Judging", ratings);
    else return;
  }
}
