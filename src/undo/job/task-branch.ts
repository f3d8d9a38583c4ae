// The work of one task: its branch, and its worktree if it has one. Nothing here touches any other.

import { rmSync } from "node:fs";
import { posix } from "node:path";
import { type BoxState, checkoutsOf, objectIdSchema } from "../../backups/box-state.ts";
import { git } from "../../backups/job/mirror-git.ts";
import { findGitFolder } from "../../backups/job/mirror-repositories.ts";
import { isWithin } from "../../backups/places.ts";
import { parseRefs, REF_FORMAT } from "../../backups/ref-names.ts";
import { Failure } from "../../lib/failure.ts";
import { succeeds } from "../../lib/or-else.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import type { BranchAnswers, BranchQuestion, TaskUndoPlan, TaskWork } from "../task-work.ts";
import { changedFilesInPlan, MAX_IN_PLAN, shortName } from "./changed-files.ts";
import { presentState } from "./diff.ts";
import { checkoutAt, describeCommits, ownRepository, tipsOf, walk, workingCommit } from "./history.ts";
import { listNames, type Place, pathInJob } from "./place.ts";
import { boxGit, copyObjects, updateRefs } from "./repository.ts";

function ownGitFolder(place: Place): string {
  const path = findGitFolder(place, pathInJob(place, place.workspace));
  if (path) return path;
  throw new Failure("The repository's .git folder is missing.", { next: "Run `walledbox undo` to make it again." });
}

/** Moving a branch under another checkout would change that checkout. */
function refuseIfCheckedOut(state: BoxState, { ref, folder }: TaskWork): void {
  const isHolder = (each: { branch: string | null; folder: string | null }) =>
    each.branch === ref && each.folder !== null && each.folder !== folder;
  const holder = checkoutsOf(ownRepository(state)).find(isHolder);
  if (!holder) return;
  throw new Failure(
    `The task's branch is checked out in ${quotedLine(holder.folder ?? "", 200)}, so it was not moved.`,
    {
      next: "Switch to another branch there, in `walledbox shell`, and run the same command again.",
    },
  );
}

function refuseIfUnsaved({ workspace }: Place, state: BoxState, { ref, folder }: TaskWork): void {
  const paths = state.left.map(({ path }) => posix.resolve(workspace, path)).filter((path) => isWithin(path, folder));
  const unsaved = [...paths, ...ownRepository(state).refused.filter((each) => each === ref)];
  const mayBeMore = state.leftCount > state.left.length && checkoutAt(state, folder);
  if (unsaved.length === 0 && !mayBeMore) return;
  throw new Failure(`Nothing was undone, because the mirror cannot save ${listNames(unsaved) || "all the files"}.`, {
    next: "Remove or ignore what `walledbox mirror sync` lists as not mirrored, and run the same command again.",
  });
}

async function findOtherBranches(mirror: string, state: BoxState, work: TaskWork, tip: string): Promise<string[]> {
  // What the task merged in from another branch is not its own.
  const own = await git(mirror, ["rev-list", "--first-parent", tip, `^${work.baseCommit}`]);
  const first = own.match(/^\w+$/gm)?.at(-1);
  if (!first) return [];
  const tips = new Set(parseRefs(await git(mirror, ["for-each-ref", REF_FORMAT, `--contains=${first}`])).values());
  return Object.entries(ownRepository(state).refs)
    .filter(([ref, commit]) => ref !== work.ref && ref.startsWith("refs/heads/") && tips.has(commit))
    .slice(0, MAX_IN_PLAN)
    .map(([ref]) => shortName(ref.slice("refs/heads/".length)));
}

/** It changes nothing. The mirror must just have been synced. */
export async function planTaskUndo(place: Place, work: TaskWork): Promise<TaskUndoPlan> {
  const { mirror } = place;
  const state = presentState(mirror);
  refuseIfCheckedOut(state, work);
  refuseIfUnsaved(place, state, work);
  const tip = ownRepository(state).refs[work.ref] ?? null;
  const worktree = checkoutAt(state, work.folder);
  // In the middle of a rebase the branch has all of the work, and the worktree only a part.
  const isOnBranch = worktree?.branch === work.ref || tip === work.baseCommit;
  const last = (isOnBranch && workingCommit(worktree)) || tip || work.baseCommit;
  const saved = last === work.baseCommit ? null : last;
  const { files = [], hasMoreFiles = false } = saved ? await changedFilesInPlan(mirror, work.baseCommit, saved) : {};
  return {
    tip,
    saved,
    commits: await describeCommits(mirror, (await walk(mirror, tip ? [tip] : [], [work.baseCommit])).fresh),
    files,
    hasMoreFiles,
    alsoOn: tip ? await findOtherBranches(mirror, state, work, tip) : [],
  };
}

/** Git refuses if the branch has moved since the mirror saved it. */
export async function takeTaskBack(place: Place, work: TaskWork): Promise<void> {
  const { refs, worktrees } = ownRepository(presentState(place.mirror));
  const path = ownGitFolder(place);
  if (refs[work.ref]) await updateRefs(path, [`update ${work.ref} ${work.baseCommit} ${refs[work.ref]}`]);
  const remove = (folder: string) => rmSync(folder, { recursive: true, force: true });
  for (const { name, folder } of worktrees) if (folder === work.folder) remove(`${path}/worktrees/${name}`);
  // If the folder is a link, only the link goes.
  remove(`${pathInJob(place, posix.dirname(work.folder))}/${posix.basename(work.folder)}`);
}

/** Puts the branch at the commit that an undo saved. The box may have dropped its objects since. */
export async function bringTaskBack(place: Place, work: TaskWork, saved: string): Promise<void> {
  const state = presentState(place.mirror);
  const present = ownRepository(state);
  const tip = present.refs[work.ref];
  if (tip === saved) return;
  refuseIfCheckedOut(state, work);
  if (tip && tip !== work.baseCommit) {
    throw new Failure("The task's branch has new commits, so the earlier work was not put back.", {
      next: "`walledbox pull` fetches that work, under a name with a date.",
    });
  }
  const path = ownGitFolder(place);
  await copyObjects(place.mirror, path, { ...present, refs: { [work.ref]: saved } }, [], tipsOf(present));
  await updateRefs(path, [tip ? `update ${work.ref} ${saved} ${tip}` : `create ${work.ref} ${saved}`]);
}

/** It asks the box's repository itself, which the mirror has not yet seen after a restore. */
export async function checkBranches(place: Place, questions: BranchQuestion[]): Promise<BranchAnswers> {
  const path = ownGitFolder(place);
  const refs = parseRefs(await boxGit(path, ["for-each-ref", REF_FORMAT, "refs/heads"]));
  const leadsTo = (tip: string, commit: string) => succeeds(boxGit(path, ["merge-base", "--is-ancestor", commit, tip]));
  const listed = new Set((await boxGit(path, ["worktree", "list", "--porcelain"])).split("\n"));
  const answers: BranchAnswers = [];
  for (const { ref, folder, commit } of questions) {
    const [tip, wanted] = [refs.get(ref), objectIdSchema.safeParse(commit).data];
    const hasCommit = tip && wanted ? tip === wanted || (await leadsTo(tip, wanted)) : false;
    answers.push({ hasBranch: tip !== undefined, hasCommit, hasWorktree: listed.has(`worktree ${folder}`) });
  }
  return answers;
}
