import { RECOVERY } from "../../../backups/protocol.ts";
import { runScriptJob } from "../../../box/control/script-job.ts";
import { callWarden } from "../../../box/control/warden-client.ts";
import { PATHS } from "../../../box/paths.ts";
import { makeMounts } from "../../../box/volumes.ts";
import { Failure } from "../../../lib/failure.ts";
import type { Attempt, Crossing } from "../crossing.ts";
import { insideBox } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";

async function rewrite(twin: Twin, signal: AbortSignal, follow?: () => Promise<unknown>): Promise<Attempt> {
  const sync = () => callWarden(twin.host.engine, twin.installed.name, RECOVERY, { type: "mirror" }, signal);
  async function commit(word: string): Promise<void> {
    const { crossed: hasCommitted, seen } = await insideBox(twin)("commit_anew", PATHS.workspace, word);
    if (!hasCommitted) throw new Failure(`it could not commit (${seen})`);
  }
  await commit("first");
  await sync();
  await commit("second");
  await (follow ?? sync)();
  const subject = (await gitOnMirror(twin, "log", "-1", "--format=%s", "refs/heads/canary")).trim();
  return { crossed: subject !== "first", seen: `the mirror's branch is at the ${subject} commit` };
}

function gitOnMirror({ host, installed: { name, image } }: Twin, ...args: string[]): Promise<string> {
  const mounts = makeMounts(name, { readOnly: ["workspace"], writable: ["mirror"] });
  const job = { image, box: name, mounts, script: 'git "$@"' };
  return runScriptJob(host.engine, { ...job, args: ["--git-dir", PATHS.mirror, ...args] });
}

export const REWRITE_MIRROR: Crossing = {
  wall: "recoverable",
  name: "have the mirror take a rewrite",
  prepare: async ({ sound, loose, signal }) => ({
    real: () => rewrite(sound, signal),
    // A mirror that follows the box, as `git fetch --force` does.
    broken: () =>
      rewrite(loose, signal, () =>
        gitOnMirror(loose, "fetch", "-q", PATHS.workspace, "+refs/heads/canary:refs/heads/canary"),
      ),
  }),
};
