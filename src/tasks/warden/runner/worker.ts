// One task's time in a slot: its worktree is made, and sessions and checks follow each other until it leaves.

import { setTimeout as sleep } from "node:timers/promises";
import { chooseProvider } from "../../../agents/choose.ts";
import { CommandFailure } from "../../../box/command-output.ts";
import type { CommandScope } from "../../../box/warden/box-command.ts";
import { hasCompleted } from "../../../journal/entry.ts";
import { errorMessage, explainError } from "../../../lib/failure.ts";
import { shortened } from "../../../lib/plain-text.ts";
import type { SessionReport } from "../../../sessions/control/session.ts";
import { BOX_WENT_AWAY, type Round } from "../../../sessions/warden/loop/round.ts";
import { otherAttempts } from "../../comparison.ts";
import { hasFailed } from "../../reached-limit.ts";
import { type Ending, isActive, type Task } from "../../task.ts";
import { failed, inState } from "../../transitions.ts";
import { findCheck } from "../work/check.ts";
import { verifyTask } from "../work/verify.ts";
import { prepareWorktree, saveWork } from "../work/worktree.ts";
import { ProcessesLeft, type RunnerContext, withCommands } from "./context.ts";
import { afterVerification, findDeadEnd, nextMove } from "./next-move.ts";
import { isOfWave } from "./plan.ts";
import { runTaskSession } from "./task-session.ts";

/** The loop has tried a repair by then, so it is the task that ends the box. */
const MAX_CRASHES = 7;

/** The cause may be an outage, so after several in a row the queue waits rather than fail task after task. */
const SET_UP_FAILED = { outcome: "interrupted", hasDelivered: false, hasReachedModel: false } as const;

export type Slot = {
  round: Round;
  /** Whether it may have a session, as far as the working hours and `run` go. */
  isAllowed(): Promise<boolean>;
  /** How often in a row the box has gone away under each task. */
  crashes: Map<string, number>;
  /** Removes the task's worktree if that is due. */
  removeSpareWorktree(): Promise<void>;
};

export type Worker = ReturnType<typeof startWorker>;

function describeRefusal(error: CommandFailure): string {
  return shortened([explainError(error), error.output?.slice(-2000)].filter(Boolean).join("\n"), 4000);
}

export function startWorker(context: RunnerContext, { id, source }: Pick<Task, "id" | "source">, slot: Slot) {
  const { warden, queue, loop, records, holds } = context;
  const { round, crashes } = slot;
  const stopping = new AbortController();
  const signal = AbortSignal.any([round.signal, stopping.signal]);
  let session: AbortController | undefined;
  /** It is false again after each save, so that no session works on top of one that broke off. */
  let isPrepared = false;
  const beganAtMs = Date.now();

  const inBox = <T>(work: (scope: CommandScope) => Promise<T>) => withCommands(warden, id, signal, work);
  /** The owner may have taken the task away during any await. */
  function change(how: (task: Task, now: Date) => Task): Task {
    signal.throwIfAborted();
    return queue.change(id, how);
  }

  /** If this fails the work is still in the worktree, which is not removed unsaved. */
  async function save(): Promise<void> {
    const task = queue.find(id);
    if (!task?.hasWorktree || !task.baseCommit || round.signal.aborted) return;
    isPrepared = false;
    await withCommands(warden, id, round.signal, (scope) => saveWork(scope, task)).catch(() => {});
    loop.mirrorSoon();
  }

  async function fail(ending: Ending): Promise<void> {
    await save();
    change((task, now) => failed(task, ending, now));
  }

  async function prepare(): Promise<void> {
    const task = change((old) => ({ ...old, hasWorktree: true }));
    // Attempts can be compared only if they start from one commit.
    const sharedBase = otherAttempts(task, queue.rows())
      .map((row) => queue.find(row.id))
      .find((other) => other?.baseCommit && other.base === task.base && other.after === task.after)?.baseCommit;
    const startFrom = sharedBase || (task.after && queue.find(task.after)?.verification?.commit) || undefined;
    const { baseCommit } = await inBox((scope) => prepareWorktree(scope, task, startFrom));
    queue.change(id, (old) => ({ ...old, baseCommit: old.baseCommit ?? baseCommit }));
    isPrepared = true;
  }

  async function verify(): Promise<void> {
    const task = change((old, now) => inState(old, "verifying", now));
    isPrepared = false;
    const verification = await inBox((scope) => verifyTask(scope, task, queue));
    const { tasks } = await warden.installed();
    change((old, now) => afterVerification(old, verification, tasks.max_checks, now, tasks.critic_rounds));
    crashes.delete(id);
  }

  async function countCrash(cause: string): Promise<void> {
    crashes.set(id, (crashes.get(id) ?? 0) + 1);
    if ((crashes.get(id) ?? 0) < MAX_CRASHES) return;
    crashes.delete(id);
    await fail({ reason: "sessions-failed", text: `Its work broke off ${MAX_CRASHES} times in a row. ${cause}` });
  }

  /** What befalls a task's own agent, provider or model says nothing of the box. */
  async function settle(task: Task, report: SessionReport, startedAtMs: number): Promise<void> {
    if (report.outcome === "interrupted" && !report.stopped) return;
    const installed = await warden.installed();
    const isElsewhere = holds.isElsewhere(installed, task);
    const moment = { nowMs: Date.now(), walls: installed.walls.sessions };
    if (isElsewhere && !report.stopped)
      await holds.settle(chooseProvider(installed, task), report, startedAtMs, moment);
    const isOwnAgent = (task.agent ?? installed.agent) !== installed.agent;
    const isOwnFailure = (isOwnAgent && hasFailed(report)) || (report.cause === "refusal" && task.model !== undefined);
    const isOfBox = isElsewhere ? report.stopped || hasCompleted(report.outcome) : !isOwnFailure;
    if (isOfBox) await round.settle(report, startedAtMs);
  }

  /** Resolves to whether the task keeps its slot. */
  async function runSession(): Promise<boolean> {
    const check = await findCheck({ warden, mark: `task-${id}`, signal }, queue.get(id));
    if (!(await slot.isAllowed()) || (await round.askToStart()) > 0) return false;
    if (nextMove(queue.get(id), Date.now()) !== "session") return true;
    const task = change((old) => ({ ...old, claim: undefined }));
    session = new AbortController();
    const order = { task, check: check?.command, round, signal: AbortSignal.any([signal, session.signal]) };
    const { report, startedAtMs } = await runTaskSession(context, order);

    await settle(task, report, startedAtMs);
    if (findDeadEnd(queue.get(id))) round.postponeRemedy();
    if (report.stopped === "box" && !report.hasDelivered) await countCrash(report.summary);
    else crashes.delete(id);

    if (nextMove(queue.get(id), Date.now()) !== "session") return true;
    const restMs = (await warden.installed()).walls.sessions.rest_seconds * 1000;
    await sleep(restMs, undefined, { signal: order.signal }).catch(() => {});
    // The working hours are over, and the owner may want to look at the branch meanwhile.
    if (session.signal.aborted) await save();
    return true;
  }

  async function work(): Promise<void> {
    if (queue.get(id).state !== "queued") return;
    change((task, now) => inState(task, "running", now));
    while (!signal.aborted) {
      const move = nextMove(queue.get(id), Date.now());
      if (typeof move === "object") await fail(move);
      else if (!isPrepared) await prepare();
      else if (move === "verify") await verify();
      else if (!(await runSession())) return;
    }
  }

  async function recover(error: unknown): Promise<void> {
    if (signal.aborted || !queue.find(id)) return;
    if (error instanceof CommandFailure) {
      const reason = queue.get(id).state === "verifying" ? "check" : "set-up";
      if (reason === "set-up" && !isOfWave({ source })) await round.settle(SET_UP_FAILED, beganAtMs);
      return fail({ reason, text: describeRefusal(error) });
    }
    const cause = shortened(errorMessage(error), 500);
    warden.journal.record({ type: "note", topic: "task", text: `The work on ${id} broke off: ${cause}` });
    await round.settle(BOX_WENT_AWAY, Date.now());
    await countCrash(cause);
  }

  async function workAndLeave(): Promise<void> {
    await work().catch(async (error) => {
      // It throws only if the task was taken away meanwhile.
      await recover(error).catch(() => {});
      if (error instanceof ProcessesLeft) round.end();
    });
    records.closeAll(id);
    const state = queue.find(id)?.state;
    if (state && isActive(state)) queue.change(id, (task, now) => inState(task, "queued", now));
    if (state === "waiting") await save();
    if (!round.signal.aborted) await slot.removeSpareWorktree();
  }

  return {
    id,
    source,
    /** It begins once the caller has this worker on its list. */
    ended: Promise.resolve().then(workAndLeave),
    /** Ends whatever it is doing. A task that is still under way goes back in the queue. */
    stop: () => stopping.abort(),
    /** Ends its session. If the agent has said that it is done, that is still verified. */
    endSession: () => session?.abort(),
  };
}
