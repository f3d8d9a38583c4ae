import type { Command } from "commander";
import { type OpenBox, openBox } from "../../box/cli/open-box.ts";
import { gitRemoteName } from "../../box/names.ts";
import { chooseCheckout } from "../../checkout/choose.ts";
import { wasInterrupted } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { showProgress } from "../../cli/progress.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { readTask } from "../../tasks/cli/read-tasks.ts";
import { pipeTask } from "../control/run-task.ts";
import type { MirrorContents } from "../job-task.ts";
import { askRecovery } from "./ask-recovery.ts";
import { formatPull, toJson } from "./pull/format-pull.ts";
import { stateFromReport } from "./pull/from-report.ts";
import { checkBranchName, makeLocalBranch } from "./pull/local-branch.ts";
import { findPulledRef, formatTaskPull, pullTask, workToPull } from "./pull/pull-task.ts";
import { type Mirror, pullWork } from "./pull/pull-work.ts";
import { listFirstCommits, refuseUnrelated } from "./pull/shared-history.ts";
import { listMirrorRefs, mirrorAddress, readMirrorContents } from "./read-mirror.ts";
import { openJobContext, readRecoveryState } from "./records.ts";

type Options = BoxOptions & { into?: string; branch?: string };

/** Resolves to why the mirror is not up to date, if it is not. What it does have is still worth fetching. */
async function sync(opened: OpenBox): Promise<Failure | undefined> {
  try {
    await askRecovery(opened, { type: "mirror" });
    return undefined;
  } catch (error) {
    if (wasInterrupted()) throw error;
    const { next, output } = error instanceof Failure ? error : new Failure("");
    const cause = "The mirror could not be brought up to date, so the latest work may be missing.";
    return new Failure(`${cause} ${errorMessage(error)}`, { output, next: next ?? "Run the same command again." });
  }
}

async function openMirror(opened: OpenBox, contents: MirrorContents): Promise<Mirror> {
  const { engine, box } = opened;
  const refs = new Map(contents.refs);
  return {
    address: mirrorAddress(box.name),
    refs,
    state: contents.state ?? stateFromReport(refs, (await readRecoveryState(engine, box.name))?.mirrored?.report),
    // A mirror with no record has no such objects, and its program may not know the task.
    sendLfs: async (ids, take) =>
      contents.state && pipeTask(await openJobContext(opened), { type: "send-lfs", ids }, take),
  };
}

async function pull(id: string | undefined, options: Options): Promise<void> {
  const opened = await openBox(options);
  const { name, source } = opened.box;
  refuseWhileKilled(opened.home);
  const task = id === undefined ? undefined : await readTask(opened.engine, name, id);
  const work = task && workToPull(name, task);
  const checkout = await chooseCheckout(options.into, source, "--into");
  if (options.branch !== undefined) await checkBranchName(checkout, options.branch);
  const stale = await sync(opened);

  const firstCommits = options.into === undefined ? await listFirstCommits(checkout) : [];
  const answer = await readMirrorContents(opened, firstCommits);
  const contents = answer ?? (await listMirrorRefs(name, checkout));
  if (stale && contents.refs.length === 0) throw stale;
  if (options.into === undefined) await refuseUnrelated(checkout, opened.box, firstCommits, contents);
  const [mirror, remote] = [await openMirror(opened, contents), gitRemoteName(name)];
  const pulled = await showProgress((progress) =>
    work ? pullTask(checkout, remote, mirror, work, progress) : pullWork(checkout, remote, mirror, progress),
  );

  // Programs were promised that a stale mirror shows in `isFresh`, and not in the exit code.
  if (stale && options.json) note(stale.message);
  const failures: unknown[] = stale && !options.json ? [stale] : [];
  const local =
    options.branch === undefined
      ? undefined
      : await makeLocalBranch(checkout, options.branch, mirror.state.repositories[0], work?.ref).catch(
          (error) => void failures.push(error),
        );
  if (pulled.left.some(({ isError }) => isError)) {
    const next = "Fix what is listed as left behind, then pull again. Everything else was fetched.";
    failures.push(new Failure("Some of the box's work could not be fetched.", { next }));
  }
  const ref = work && findPulledRef(pulled, remote, work);
  if (options.json) {
    const rest = { localBranch: local ?? null, task: task ? { id: task.id, ref: ref?.ref ?? null } : null };
    sayJson({ name, checkout, isFresh: !stale, ...toJson(pulled, remote), ...rest });
  } else {
    if (task && !work)
      note(`${task.id} was given with \`run\` and has no branch of its own, so all the work is fetched.`);
    const lines = task && work ? formatTaskPull(pulled, task, ref) : formatPull(pulled, remote, !stale);
    for (const line of lines) say(line);
    if (local)
      say(plainLine(`The local branch ${local.name} is at ${local.commit.slice(0, 12)}, the box's ${local.from}.`));
  }
  if (!answer) {
    const rest = "uncommitted files, stashes, a detached HEAD, submodules and Git LFS objects";
    note(`This box's program mirrors only branches and tags. To fetch ${rest} too, run \`walledbox upgrade\`.`);
  }
  if (failures.length > 0) throw new AggregateError(failures);
}

export function define(command: Command): void {
  command
    .argument("[task]", "fetch only the branch of this task, such as t3")
    .option("--into <folder>", "the checkout (default: this one, or the one that the box was made from)")
    .option("--branch <name>", "also make a local branch, at the box's branch of that name or else at its HEAD")
    .action(pull);
}
