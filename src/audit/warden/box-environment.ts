import { setTimeout as sleep } from "node:timers/promises";
import { runInBox } from "../../box/warden/box-command.ts";
import { isTrusted } from "../../policy/profile.ts";
import { githubRepository } from "../../policy/repository.ts";
import { readLedger } from "../../providers/control/read-ledger.ts";
import { deliverTask } from "../../tasks/github/warden/deliver.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import { guessCheck } from "../../tasks/warden/work/check.ts";
import { closeWorktree } from "../../tasks/warden/work/worktree.ts";
import { costOfRun, withSessions } from "../cost.ts";
import type { RunContext, WaveContext } from "../environment.ts";
import { runAssignment, type SessionServices } from "./run-session.ts";
import type { RunStore } from "./run-store.ts";
import { openWaveTasks, sessionsOfWave } from "./wave-tasks.ts";

export type RunServices = Omit<SessionServices, "records"> & { store: RunStore; queue: Queue };
type ShowWait = (reason?: string) => void;

/** Brings the run's cost up to date. A wave's sessions are those of its tasks. */
export async function meter({ warden, store, queue, installed }: RunServices): Promise<void> {
  const ledger = await readLedger(warden.engine, installed.name);
  store.change((run) => costOfRun(withSessions(run, sessionsOfWave(queue, run.id)), ledger));
}

export function createRunContext(services: RunServices, id: string, showWait: ShowWait): RunContext {
  const { warden, store, kind, installed, signal } = services;
  // A wave does not hold the box.
  const scope = { warden, mark: kind === "audit" ? id : undefined, signal };
  const records: SessionServices["records"] = {
    open: (session) => store.change((run) => withSessions(run, [{ id: session, costUsd: 0 }])),
    notBeforeMs: () => store.latest()?.notBeforeMs,
    holdUntil: (notBeforeMs) => store.change(() => ({ notBeforeMs })),
  };
  return {
    id,
    repository: githubRepository(installed.walls.repository.url),
    caps: installed.caps,
    exec: (command, options) => runInBox(scope, command, options),
    async wait(ms, reason) {
      showWait(reason);
      await sleep(ms, undefined, { signal }).finally(() => showWait());
    },
    session: (assignment) => runAssignment({ ...services, records }, assignment),
    async once<T>(key: string, work: () => Promise<T>) {
      const results = store.latest()?.results ?? {};
      // The warden wrote it, from this same piece of work.
      if (Object.hasOwn(results, key)) return results[key] as T;
      const result = await work();
      signal.throwIfAborted();
      store.change((run) => ({ results: { ...run.results, [key]: result } }));
      return result;
    },
    stored: (key) => store.latest()?.results[key],
    filed: store.filed,
    saveFiled: store.saveFiled,
    costUsd: () => store.latest()?.costUsd ?? 0,
  };
}

export function createWaveContext(services: RunServices, id: string, showWait: ShowWait): WaveContext {
  const { warden, store, queue, signal } = services;
  return {
    ...createRunContext(services, id, showWait),
    tasks: openWaveTasks({ warden, queue, signal }, id, ({ sessions }) => {
      const known = store.latest()?.sessionCosts ?? {};
      if (sessions.some((each) => known[each.id] !== each.costUsd)) store.change((run) => withSessions(run, sessions));
    }),
    isTrusted: isTrusted(services.installed.walls),
    deliverTask: (task, text) => deliverTask(warden, queue, task, { text, signal }),
    usualCheck: async (commit) => services.installed.tasks.check?.trim() || guessCheck({ warden, signal }, commit),
    closeWorktree: (worktree) => closeWorktree({ warden, signal }, worktree),
  };
}
