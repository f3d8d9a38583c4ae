// What an undo would take away. It changes nothing.

import { isDeepStrictEqual } from "node:util";
import type { CheckoutState } from "../../backups/box-state.ts";
import { listCheckouts } from "../../backups/box-state.ts";
import { readBoxState } from "../../backups/job/mirror-read.ts";
import { counted, quotedLine } from "../../lib/plain-text.ts";
import type { Checkpoint } from "../checkpoint.ts";
import type { Subject } from "../checkpoint-id.ts";
import type { UndoPlan } from "../protocol.ts";
import { changedFilesInPlan, MAX_IN_PLAN, shortName } from "./changed-files.ts";
import { findDamage } from "./damage.ts";
import { isSetting, readGitFolders } from "./git-folder.ts";
import {
  changedRefs,
  checkoutAt,
  describeCommits,
  emptyTree,
  headName,
  ownRepository,
  tipsOf,
  walk,
  workingCommit,
} from "./history.ts";
import { describeLeft, type Place, readTarget, requireSaved, savedFolder } from "./place.ts";
import { findLastUndo, listCheckpoints, readCheckpoint } from "./store.ts";

type Moment = Pick<Checkpoint, "state" | "gitFolders">;

const comparedFields = (checkout: CheckoutState | undefined) =>
  checkout && [checkout.branch, checkout.commit, checkout.index, checkout.uncommitted, checkout.hasConflicts];

function gitFiles(moment: Moment, folder: string | null, areSettings: boolean) {
  // Git leaves these behind when an operation ends.
  const isKept = (name: string) =>
    isSetting(name) === areSettings && !["AUTO_MERGE", "REBASE_HEAD", "MERGE_RR"].includes(name);
  return Object.entries(savedFolder(moment, folder)?.files ?? {}).filter(([name]) => isKept(name));
}

/** Every difference but those of the workspace's own refs and files. */
function describeOthers(then: Moment, now: Moment): string[] {
  const [was, is] = [ownRepository(then.state), ownRepository(now.state)];
  const { folder } = was.checkout;
  const differ = (pick: (moment: Moment) => unknown) => !isDeepStrictEqual(pick(then), pick(now));
  const lines = [];
  if (headName(was.checkout) !== headName(is.checkout))
    lines.push(`HEAD goes back from ${headName(is.checkout)} to ${headName(was.checkout)}.`);
  if (!isDeepStrictEqual(was.stashes, is.stashes))
    lines.push(
      `The list of stashes goes back from ${counted(is.stashes.length, "entry", "entries")} to ${was.stashes.length}.`,
    );
  if (was.checkout.staged !== is.checkout.staged || was.checkout.hasConflicts !== is.checkout.hasConflicts)
    lines.push("What is staged goes back to what it was.");
  if (differ((moment) => gitFiles(moment, folder, false))) {
    const isBack = gitFiles(then, folder, false).length > 0;
    lines.push(
      isBack
        ? "The merge or rebase that was under way comes back."
        : "The merge or rebase that is under way is given up.",
    );
  }
  if (differ((moment) => gitFiles(moment, folder, true)))
    lines.push("Git's settings in .git go back to what they were.");

  const folders = new Set([then, now].flatMap(({ state }) => listCheckouts(state).map((each) => each.folder)));
  for (const inner of folders) {
    const refsOf = ({ state }: Moment) =>
      state.repositories
        .filter(({ checkout }) => checkout.folder === inner)
        .map(({ refs, stashes }) => [refs, stashes]);
    const isChanged = differ((moment) => [
      comparedFields(checkoutAt(moment.state, inner)),
      refsOf(moment),
      gitFiles(moment, inner, false),
    ]);
    if (inner === null || inner === folder || !isChanged) continue;
    lines.push(
      `The submodule or worktree ${quotedLine(inner, 200)} ${checkoutAt(then.state, inner) ? "goes back to what it was" : "is removed"}.`,
    );
  }
  return lines;
}

function isSame(then: Moment, now: Moment): boolean {
  const [was, is] = [ownRepository(then.state), ownRepository(now.state)];
  const hasSameFiles = isDeepStrictEqual(comparedFields(was.checkout), comparedFields(is.checkout));
  return hasSameFiles && changedRefs(was, is).length === 0 && describeOthers(then, now).length === 0;
}

export async function planUndo(place: Place, subject: Subject): Promise<UndoPlan> {
  const { mirror } = place;
  const target = readTarget(place, subject);
  const damage = (await findDamage(place, target)) ?? null;
  const state = readBoxState(mirror) ?? target.state;
  if (!damage) requireSaved(state);
  const now = { state, gitFolders: damage ? target.gitFolders : readGitFolders(place.volumes, state) };
  const [was, is] = [ownRepository(target.state), ownRepository(state)];

  const lastUndo = findLastUndo(mirror);
  const [last] = lastUndo?.isFinished ? listCheckpoints(mirror).slice(-1).map(readCheckpoint) : [];
  // What an undo left alone the first time must not be taken away the second time.
  const isRepeat = last?.undid === target.id && isSame(last, now);
  const isNeeded = damage !== null || lastUndo?.isFinished === false || !(isRepeat || isSame(target, now));

  const empty = await emptyTree(mirror);
  const [from, to] = [workingCommit(was.checkout) ?? empty, workingCommit(is.checkout) ?? empty];
  const files = await changedFilesInPlan(mirror, from, is.checkout.index === null ? from : to);
  return {
    isNeeded,
    at: target.state.at,
    damage,
    commits: await describeCommits(mirror, (await walk(mirror, tipsOf(is), tipsOf(was))).fresh),
    returning: await describeCommits(mirror, (await walk(mirror, tipsOf(was), tipsOf(is))).fresh),
    refs: changedRefs(was, is)
      .slice(0, MAX_IN_PLAN)
      .map((change) => ({ ...change, ref: shortName(change.ref) })),
    ...files,
    others: describeOthers(target, now).slice(0, MAX_IN_PLAN),
    notes: describeLeft(target.state, state),
    lastUndo,
  };
}
