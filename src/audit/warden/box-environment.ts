import { setTimeout as sleep } from "node:timers/promises";
import { aroundPauses, within } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { SESSION_VARIABLE } from "../../inbox/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { githubRepository } from "../../policy/repository.ts";
import type { CommandOptions, RunContext } from "../environment.ts";
import { AS_GUEST, type RunServices, runAssignment } from "./run-session.ts";

const USUAL_SECONDS = 300;

async function exec({ warden, installed, signal }: RunServices, id: string, args: string[], options?: CommandOptions) {
  const { input, asGuest, withinSeconds = USUAL_SECONDS } = options ?? {};
  signal.throwIfAborted();
  const box = warden.engine.box(installed.name);
  const before = await box.state();
  const command = [...(asGuest ? AS_GUEST : []), "timeout", "--kill-after=5", String(withinSeconds), ...args];
  // Marked as a session's, so that whatever it leaves running ends with the run.
  const env = { ...BOX_ENVIRONMENT, [SESSION_VARIABLE]: id, GIT_TERMINAL_PROMPT: "0" };
  const { exitCode, ...result } = await aroundPauses(warden.engine, installed.name, () =>
    within((withinSeconds + 300) * 1000, box.exec({ command, env }, { input, signal })),
  );
  const after = await box.state();
  // A test that ended with the box has not failed.
  if (!after?.isRunning || after.startedAt !== before?.startedAt) throw new Failure("The box was restarted meanwhile.");
  return { code: exitCode, ...result };
}

export function createRunContext(services: RunServices, id: string, showWait: (reason?: string) => void): RunContext {
  const { store, installed, signal } = services;
  return {
    id,
    repository: githubRepository(installed.walls.repository.url),
    caps: installed.caps,
    exec: (command, options) => exec(services, id, command, options),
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
