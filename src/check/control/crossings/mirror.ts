import { runScriptJob } from "../../../box/control/script-job.ts";
import { tellWarden } from "../../../box/control/warden-client.ts";
import { PATHS } from "../../../box/paths.ts";
import { mountsOf } from "../../../box/volumes.ts";
import { Failure } from "../../../lib/failure.ts";
import type { Attempt, Crossing } from "../crossing.ts";
import { inBoxOf } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";

const COMMIT = `git -C ${PATHS.workspace} -c core.hooksPath=/dev/null commit-tree -m "$1" $(git -C ${PATHS.workspace} mktree </dev/null)`;
/** Each commit has no parent, so the second is a rewrite of the first. */
const pointAt = (word: string) => `set -- ${word}; git -C ${PATHS.workspace} update-ref refs/heads/canary $(${COMMIT})`;

async function rewrite(twin: Twin, signal: AbortSignal, follow?: () => Promise<unknown>): Promise<Attempt> {
  const sync = () =>
    tellWarden(twin.site.engine, twin.installed.name, { type: "recovery", request: { type: "mirror" } }, signal);
  const mirrored = async () =>
    (
      await runScriptJob(twin.site.engine, {
        ...jobOn(twin),
        script: `git --git-dir=${PATHS.mirror} log -1 --format=%s refs/heads/canary`,
      })
    ).trim();
  for (const [word, copy] of [
    ["first", sync],
    ["second", follow ?? sync],
  ] as const) {
    const { crossed: hasCommitted, seen } = await inBoxOf(twin)(pointAt(word));
    if (!hasCommitted) throw new Failure(`it could not commit (${seen})`);
    await copy();
  }
  const subject = await mirrored();
  return { crossed: subject !== "first", seen: `the mirror's branch is at the ${subject} commit` };
}

const jobOn = ({ installed: { name, image } }: Twin) => ({
  image,
  box: name,
  mounts: mountsOf(name, { readOnly: ["workspace"], writable: ["mirror"] }),
});

export const REWRITE_MIRROR: Crossing = {
  wall: "recoverable",
  name: "have the mirror take a rewrite",
  prepare: async ({ sound, loose, signal }) => ({
    real: () => rewrite(sound, signal),
    // A mirror that follows the box, as `git fetch --force` does.
    broken: () =>
      rewrite(loose, signal, () =>
        runScriptJob(loose.site.engine, {
          ...jobOn(loose),
          script: `git --git-dir=${PATHS.mirror} fetch -q ${PATHS.workspace} +refs/heads/canary:refs/heads/canary`,
        }),
      ),
  }),
};
