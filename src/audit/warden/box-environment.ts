import { setTimeout as sleep } from "node:timers/promises";
import { runInBox } from "../../box/warden/box-command.ts";
import { githubRepository } from "../../policy/repository.ts";
import type { RunContext } from "../environment.ts";
import { type RunServices, runAssignment } from "./run-session.ts";

export function createRunContext(services: RunServices, id: string, showWait: (reason?: string) => void): RunContext {
  const { warden, store, installed, signal } = services;
  return {
    id,
    repository: githubRepository(installed.walls.repository.url),
    caps: installed.caps,
    exec: (command, options) => runInBox({ warden, mark: id, signal }, command, options),
    async wait(ms, reason) {
      showWait(reason);
      await sleep(ms, undefined, { signal }).finally(() => showWait());
    },
    session: (assignment) => runAssignment(services, assignment),
    async once<T>(key: string, work: () => Promise<T>) {
      const results = store.latest()?.results ?? {};
      // The warden wrote it, from this same piece of work.
      if (Object.hasOwn(results, key)) return results[key] as T;
      const result = await work();
      signal.throwIfAborted();
      store.change((run) => ({ results: { ...run.results, [key]: result } }));
      return result;
    },
    filed: store.filed,
    saveFiled: store.saveFiled,
    costUsd: () => store.latest()?.costUsd ?? 0,
  };
}
