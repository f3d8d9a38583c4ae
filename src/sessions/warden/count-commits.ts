import { helperSpec } from "../../box/container-spec.ts";
import { DATA_VOLUMES, makeMounts } from "../../box/volumes.ts";
import type { SessionEnd } from "../../journal/entry.ts";
import { hasPermit } from "../../kill/warden/permit-watch.ts";
import { waitUntil } from "../../lib/wait.ts";
import type { Warden } from "../../warden/context.ts";
import { type Baseline, listCommitsCommand, parseCommits } from "../commits.ts";
import { commitsSince } from "../control/box-commands.ts";
import type { RunningSession } from "../loop-state.ts";

/** A warden whose engine is going down ends well within this, and the next one counts. */
const ENGINE_BACK_WITHIN_MS = 30_000;
const JOB_WITHIN_SECONDS = "20";
const KILLED_EXIT_CODES = [137, 143];

export type Counted = Pick<SessionEnd, "commits" | "areCommitsUnknown">;

/** Asks the box, or else reads its volumes from a job: it may be stopped or wrecked. Undefined if git cannot say. */
async function listCommits(
  { engine, installed }: Warden,
  baseline: Baseline,
): Promise<SessionEnd["commits"] | undefined> {
  const { name, image } = await installed();
  const fromBox = await commitsSince(engine, name, baseline);
  if (fromBox) return fromBox;

  const { command, input } = listCommitsCommand(baseline);
  const spec = helperSpec({
    role: "job",
    box: name,
    image,
    command: ["timeout", JOB_WITHIN_SECONDS, ...command],
    mounts: makeMounts(name, { readOnly: [...DATA_VOLUMES, "tmp"] }),
  });
  async function runJob() {
    const output = hasPermit() ? await engine.runJob(spec, { input }).catch(() => undefined) : undefined;
    return output && !KILLED_EXIT_CODES.includes(output.exitCode) && output;
  }
  const output = await waitUntil(runJob, { withinMs: ENGINE_BACK_WITHIN_MS, everyMs: 2000 });
  return output?.exitCode === 0 ? parseCommits(output.stdout) : undefined;
}

export async function countCommits(warden: Warden, { before, startedAtMs }: RunningSession): Promise<Counted> {
  // Without the tips, the whole history would pass for new.
  if (!before?.tips) return { commits: [], areCommitsUnknown: before ? true : undefined };
  const commits = await listCommits(warden, { tips: before.tips, folder: before.folder, sinceMs: startedAtMs });
  return commits ? { commits } : { commits: [], areCommitsUnknown: true };
}
