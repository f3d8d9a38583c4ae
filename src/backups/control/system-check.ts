import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { withTimeout } from "../../lib/wait.ts";
import type { JobContext } from "./run-task.ts";

const ANSWER_WITHIN_MS = 30_000;
const CHECK = "git --version && /usr/bin/env bash -c 'id -un 0' && dpkg-query --show dpkg";

/** Whether a running box can run the programs that a session needs. One that does not answer cannot. */
export async function systemWorks({ engine, installed }: JobContext): Promise<boolean> {
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  const spec = { command: ["/bin/sh", "-c", CHECK], env: BOX_ENVIRONMENT };
  const check = engine
    .box(installed.name)
    .exec(spec, { signal })
    .catch(() => undefined);
  return (await withTimeout(ANSWER_WITHIN_MS, check))?.exitCode === 0;
}
