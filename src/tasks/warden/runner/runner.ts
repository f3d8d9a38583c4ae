// Works through the queue. The loop decides when sessions may run, and this decides whose they are.

import { setTimeout as sleep } from "node:timers/promises";
import { chooseProvider } from "../../../agents/choose.ts";
import { requestIn } from "../../../agents/settings.ts";
import { orElse } from "../../../lib/or-else.ts";
import type { Installed } from "../../../policy/installed.ts";
import { chooseWork, isRunUnfinished } from "../../../sessions/loop-state.ts";
import { withQueueWork } from "../../../sessions/warden/loop/owner.ts";
import type { LoopAccess, QueueWork, Round } from "../../../sessions/warden/loop/round.ts";
import type { Warden } from "../../../warden/context.ts";
import { isWithinHours } from "../../hours.ts";
import { findMissedDeadline } from "../../reached-limit.ts";
import { type Ending, isActive, type Task } from "../../task.ts";
import type { TaskRow } from "../../task-list.ts";
import { failed, inState, retried } from "../../transitions.ts";
import type { RunnerContext } from "./context.ts";
import { findHeldBecause } from "./held-because.ts";
import {
  chooseTask,
  findDueChange,
  findNextLookMs,
  findQueueWork,
  isOfWave,
  LONGEST_SLEEP_MS,
  listRunnable,
  type StateOf,
} from "./plan.ts";
import { createProviderHolds } from "./provider-holds.ts";
import { createRunTask } from "./run-task.ts";
import { openSessionRecords } from "./session-records.ts";
import { startWorker, type Worker } from "./worker.ts";
import { createWorktreeCleaner, hasSpareWorktree } from "./worktree-cleaner.ts";

/** While tasks run or are held, since a login may come, the working hours may end and box.toml may change. */
const LOOK_EVERY_MS = 3000;
/** Each change rewrites the list, and the warden must go on answering while a long chain of tasks fails. */
const CHANGES_AT_ONCE = 10;

export function startRunner(
  warden: Warden,
  { queue, mail }: Pick<RunnerContext, "queue" | "mail">,
  loop: LoopAccess,
): QueueWork {
  const { store } = loop;
  const holds = createProviderHolds(warden);
  const context = { warden, queue, mail, loop, holds, records: openSessionRecords(warden, queue) };
  const runTask = createRunTask(context);
  const cleaner = createWorktreeCleaner(context);
  const workers = new Map<string, Worker>();
  const crashes = new Map<string, number>();
  /** The task whose worktree is being removed outside any slot. */
  let removing: string | undefined;
  let wakeRound = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let isReady = false;
  let isLookDue = false;

  function states(): StateOf {
    const listed = new Map(queue.rows().map(({ id, state }) => [id, state]));
    return (id) => listed.get(id) ?? queue.find(id)?.state;
  }
  const runnable = () => listRunnable(queue.rows(), states());
  function listFree(installed: Installed) {
    const rows = runnable();
    const held = holds.reasons(installed, rows);
    return rows.filter(({ id, state }) => isActive(state) || !held.has(id));
  }
  async function lookAtProviders(): Promise<Installed> {
    const installed = await warden.installed();
    await holds.refresh(
      installed,
      queue.rows().filter(({ state }) => state === "queued" || isActive(state)),
    );
    return installed;
  }
  const isOpenToAll = ({ tasks }: Installed) => isWithinHours(tasks, new Date()) && !isRunUnfinished(store.get());

  function findAgentEnding(installed: Installed, row: TaskRow): Ending | undefined {
    const why = row.state === "queued" && row.source.type !== "run" && holds.whyUnusable(installed, row);
    return why ? { reason: "agent", text: `${why} Then run \`walledbox task retry ${row.id}\`.` } : undefined;
  }

  function makeDueChanges(installed: Installed): void {
    const stateOf = states();
    let made = 0;
    for (const row of queue.rows()) {
      const due = findDueChange(row, stateOf, Date.now()) ?? findAgentEnding(installed, row);
      // A worker saves the work first, and then fails the task itself.
      if (!due || workers.has(row.id)) continue;
      const change = due === "requeue" ? retried : (task: Task, now: Date) => failed(task, due, now);
      // A full queue takes no task back.
      const changed = orElse(() => queue.change(row.id, change), undefined);
      if (changed && ++made >= CHANGES_AT_ONCE) return;
    }
  }

  function endLateSessions(isInHours: boolean): void {
    for (const row of queue.rows().filter(({ id }) => workers.has(id)))
      if (findMissedDeadline(row, Date.now()) || !(isInHours || isOfWave(row))) workers.get(row.id)?.endSession();
  }

  function removeOneWorktree(): void {
    const row = queue.rows().find((each) => !workers.has(each.id) && cleaner.isDue(each));
    if (!row || removing || warden.supervisor.fault()) return;
    removing = row.id;
    void loop
      .hold(() => cleaner.removeSpareWorktree(row.id, new AbortController().signal))
      .then(() => {
        removing = undefined;
        lookSoon();
      });
  }

  /** Brings the tasks and the loop's state up to date with each other, and with the clock. */
  async function look(): Promise<void> {
    isLookDue = false;
    runTask.sync();
    const installed = await lookAtProviders();
    const isInHours = isWithinHours(installed.tasks, new Date());
    makeDueChanges(installed);
    endLateSessions(isInHours);
    removeOneWorktree();

    if (holds.moveOwnWait(installed, runnable(), store)) loop.wake();
    const held = holds.reasons(installed, runnable());
    queue.setRowHolds(held);
    holds.alert(installed, runnable());
    const rows = queue.rows();
    const work = findQueueWork(listFree(installed), isInHours);
    if (work !== store.get().queue) {
      store.update((state) => withQueueWork(state, work));
      loop.wake();
    }
    const isAnyQueued = rows.some(({ state }) => state === "queued");
    queue.setHeldBecause(isAnyQueued ? findHeldBecause(store.get(), Date.now()) : undefined);
    wakeRound.abort();

    clearTimeout(timer);
    const whileWaiting = work || rows.some(hasSpareWorktree) ? LONGEST_SLEEP_MS : undefined;
    const waitMs = findNextLookMs(rows, workers.size + held.size > 0 ? LOOK_EVERY_MS : whileWaiting, Date.now());
    if (waitMs !== undefined) timer = setTimeout(lookSoon, waitMs);
  }

  function lookSoon(): void {
    if (isReady && !isLookDue) setImmediate(look);
    isLookDue = true;
  }

  function chooseNext(installed: Installed) {
    const free = listFree(installed).filter(({ id }) => id !== removing);
    const room = { parallel: installed.tasks.parallel, caps: installed.caps, isOpenToAll: isOpenToAll(installed) };
    return chooseTask(free, [...workers.values()], room);
  }

  /** Resolves to how long to wait before trying again. */
  async function startNext(round: Round): Promise<number> {
    if (round.signal.aborted || !chooseNext(await lookAtProviders())) return Infinity;
    const waitMs = await round.askToStart();
    if (waitMs > 0) return waitMs;
    const row = chooseNext(await warden.installed());
    if (!row || round.signal.aborted) return 0;
    const isAllowed = async () => {
      const installed = await lookAtProviders();
      return (isOfWave(row) || isOpenToAll(installed)) && !holds.reasons(installed, runnable()).has(row.id);
    };
    const worker = startWorker(context, row, {
      round,
      crashes,
      isAllowed,
      removeSpareWorktree: () => cleaner.removeSpareWorktree(row.id, round.signal),
    });
    workers.set(row.id, worker);
    void worker.ended.then(() => {
      workers.delete(row.id);
      lookSoon();
    });
    return 0;
  }

  async function workThrough(round: Round): Promise<void> {
    try {
      for (;;) {
        wakeRound = new AbortController();
        const hadWorkers = workers.size > 0;
        const waitMs = await startNext(round);
        if (waitMs === 0) continue;
        if (!hadWorkers) return;
        await sleep(Math.min(waitMs, LONGEST_SLEEP_MS), undefined, { signal: wakeRound.signal }).catch(() => {});
      }
    } finally {
      await Promise.all([...workers.values()].map(({ ended }) => ended));
    }
  }

  async function recover(): Promise<void> {
    await loop.ready;
    // What a session said before the last warden ended is taken while that session is still open.
    await loop.exchangeMail();
    await context.records.closeAbandoned();
    for (const { id, state, source } of queue.rows())
      if (isActive(state) && source.type !== "run") queue.change(id, (task, now) => inState(task, "queued", now));
    isReady = true;
    await look();
  }

  queue.onChange(({ id, state }, before) => {
    if (before && isActive(before.state) && !isActive(state)) workers.get(id)?.stop();
    lookSoon();
  });
  loop.onChange(lookSoon);
  return {
    ready: recover(),
    workThrough,
    takeRunTask(request) {
      for (const worker of workers.values()) if (!isOfWave(worker)) worker.stop();
      const id = runTask.sync();
      return id && queue.change(id, (task) => ({ ...task, ...requestIn(request) })).id;
    },
    provider(installed) {
      if (chooseWork(store.get()) === "work") return chooseProvider(installed, runTask.current());
      return holds.nextProvider(installed, runnable());
    },
    endWaits() {
      holds.endWaits();
      lookSoon();
    },
    forRunTask: runTask.forSession,
  };
}
