// Works out what `diff` shows. It reads only the mirror, so no setting or file of the box has a say.
import { posix } from "node:path";
import type { BoxState } from "../../backups/box-state.ts";
import { missingFrom } from "../../backups/job/mirror-git.ts";
import { readBoxState } from "../../backups/job/mirror-read.ts";
import { isWithin } from "../../backups/places.ts";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine, shortened } from "../../lib/plain-text.ts";
import type { Changes, DiffRequest, Part } from "../changes.ts";
import type { Subject } from "../checkpoint-id.ts";
import type { TaskWork } from "../task-work.ts";
import { newBudget } from "./changed-files.ts";
import {
  type Comparison,
  listSpans,
  MAX_PARTS,
  resolveCommit,
  type Span,
  spanOfTip,
  stagedPart,
  toPart,
  withFiles,
} from "./compare.ts";
import { changedRefs, checkoutAt, headName, ownRepository, tipsOf, walk } from "./history.ts";
import { findCheckpoints, listCheckpoints, readCheckpoint } from "./store.ts";

const MAX_NAMED = 20;
const MAX_REFS = 200;

export function presentState(mirror: string): BoxState {
  const state = readBoxState(mirror);
  if (state) return state;
  throw new Failure("The box's repository has not been mirrored yet.", { next: "Run `walledbox mirror sync`." });
}

function describeLeft({ left, leftCount, repositories }: BoxState): string[] {
  const refused = repositories.flatMap((each) => each.refused).slice(0, MAX_NAMED);
  return [
    ...left.slice(0, MAX_NAMED).map(({ path, reason }) => `${quotedLine(path, 300)} is not shown, because ${reason}.`),
    ...(leftCount > MAX_NAMED ? [`${leftCount - MAX_NAMED} more paths are not shown.`] : []),
    ...refused.map((ref) => `${quotedLine(ref, 300)} is not shown, because its objects fail git's checks.`),
  ];
}

const hasChanges = (part: Part | undefined): part is Part =>
  Boolean(part && (part.files.length > 0 || part.hasMoreFiles || part.commits.count > 0));

async function show(comparison: Comparison, only?: Span): Promise<Pick<Changes, "parts" | "notes">> {
  const spans = (only ? [only] : await listSpans(comparison)).filter(
    (span) => span.from !== span.to || span.commits.length > 0,
  );
  const parts: (Part | undefined)[] = [];
  for (const span of spans.slice(0, MAX_PARTS)) parts.push(await toPart(comparison, span));
  if (!only) parts.push(await stagedPart(comparison));
  const more = `Only the first ${MAX_PARTS} branches are shown. Name another with \`walledbox diff BRANCH\`.`;
  return {
    parts: parts.filter(hasChanges),
    notes: [...(spans.length >= MAX_PARTS ? [more] : []), ...describeLeft(comparison.state)],
  };
}

export async function diffSession(mirror: string, subject: Subject, withPatches: boolean): Promise<Changes> {
  const first = findCheckpoints(mirror, subject);
  const found = subject.lastId ? findCheckpoints(mirror, { id: subject.lastId }) : first;
  const before = readCheckpoint(first.before).state;
  const state = found.next ? readCheckpoint(found.next).state : presentState(mirror);
  const known = tipsOf(ownRepository(before));
  const { parts, notes } = await show({ mirror, budget: newBudget(withPatches), state, before, known });
  if (subject.inRunAtMs !== undefined)
    notes.push("The session was part of an audit, a wave or a round of the queue, and this is all of that.");
  if (found.next?.id !== found.before.id) {
    const until = found.next ? "the next checkpoint" : "the mirror's last sync";
    notes.push(`There is no checkpoint from the end of the session, so this is all that changed until ${until}.`);
  }
  const refs = changedRefs(ownRepository(before), ownRepository(state));
  if (refs.length > MAX_REFS) notes.push(`${refs.length - MAX_REFS} more refs changed.`);
  const kept = new Set(ownRepository(state).stashes.map(({ commit }) => commit));
  const dropped = ownRepository(before).stashes.flatMap(({ commit }, at) =>
    kept.has(commit) ? [] : [{ ref: `stash@{${at}}`, from: commit, to: null }],
  );
  const [was, is] = [ownRepository(before).checkout, ownRepository(state).checkout];
  if (was.branch !== is.branch) notes.push(`HEAD went from ${headName(was)} to ${headName(is)}.`);
  return { checkout: null, parts, refs: [...refs.slice(0, MAX_REFS), ...dropped.slice(0, MAX_REFS)], notes };
}

/** All that a task has done since its branch was made. */
export async function diffTask(mirror: string, work: TaskWork, withPatches: boolean): Promise<Changes> {
  const state = presentState(mirror);
  const { ref, folder, baseCommit } = work;
  const [tip, worktree] = [ownRepository(state).refs[ref], checkoutAt(state, folder)];
  async function spanTo(name: string, to: string | null): Promise<Span> {
    return { name, from: baseCommit, to, commits: (await walk(mirror, to ? [to] : [], [baseCommit])).fresh };
  }
  const branch = tip ? [await spanTo(shortened(ref.replace("refs/heads/", ""), 300), tip)] : [];
  const spans = worktree?.branch === ref ? branch.map((span) => withFiles(span, worktree)) : branch;
  if (worktree?.commit && worktree.branch !== ref)
    spans.push(withFiles(await spanTo(`${headName(worktree)} in the task's worktree`, worktree.commit), worktree));

  const comparison = { mirror, budget: newBudget(withPatches) };
  const parts = [];
  for (const span of spans) parts.push(await toPart(comparison, span));
  const left = state.left.filter(({ path }) => isWithin(posix.resolve(PATHS.workspace, path), folder));
  const repositories = [
    { ...ownRepository(state), refused: ownRepository(state).refused.filter((one) => one === ref) },
  ];
  const notes = describeLeft({ ...state, repositories, left, leftCount: left.length });
  if (!tip) notes.push("The task's branch is no longer in the box.");
  return { checkout: null, parts: parts.filter(hasChanges), refs: [], notes };
}

/** A branch with new work is shown by itself. Any other ref is a point to compare the working files with. */
async function spanOfRef(
  { mirror, state, known, before }: Comparison,
  typed: string,
  resolved?: string,
): Promise<Span> {
  const { refs, checkout, worktrees } = ownRepository(state);
  const [, name = "", steps = ""] = /^([^~^\s:]+)((?:[~^]\d*)*)$/.exec(typed) ?? [];
  const ref = [name, `refs/heads/${name}`, `refs/tags/${name}`].find((each) => Object.hasOwn(refs, each));
  const start = name === "HEAD" ? checkout.commit : ref ? refs[ref] : /^[0-9a-f]{4,64}$/.test(name) && name;
  const commit = start
    ? await resolveCommit(mirror, `${start}${steps}`)
    : resolved && (await resolveCommit(mirror, resolved));
  if (!commit) {
    throw new Failure(`The box has no session, branch, tag or commit ${quotedLine(typed, 100)}.`, {
      next: "`walledbox task list` lists the tasks, `walledbox sessions` the sessions, and `walledbox diff --stat` the branches with new work.",
    });
  }
  const branch = ref?.startsWith("refs/heads/") && !steps && (await spanOfTip(mirror, name, commit, known));
  if (branch && branch.commits.length > 0) {
    const holder = [checkout, ...worktrees].find((each) => each.branch === ref);
    if (holder !== checkout) return holder ? withFiles(branch, holder) : branch;
    return { ...withFiles(branch, checkout, before && ownRepository(before).checkout), isCheckedOut: true };
  }
  const { fresh } = await walk(mirror, checkout.commit ? [checkout.commit] : [], [commit]);
  return withFiles({ name: `${headName(checkout)}, since ${typed}`, from: commit, to: null, commits: fresh }, checkout);
}

/** The first checkout that shares any history with the box, with the commits that they share. */
async function pickCheckout(mirror: string, checkouts: DiffRequest["checkouts"]) {
  for (const checkout of checkouts) {
    const missing = new Set(await missingFrom(mirror, checkout.commits));
    const commits = checkout.commits.filter((id) => !missing.has(id));
    if (commits.length > 0) return { ...checkout, commits };
  }
  return undefined;
}

export async function diffPresent(mirror: string, { withPatches, ref, checkouts }: DiffRequest): Promise<Changes> {
  const state = presentState(mirror);
  const checkout = await pickCheckout(mirror, checkouts);
  const [first] = checkout ? [] : listCheckpoints(mirror);
  const before = first && readCheckpoint(first).state;
  const known = checkout?.commits ?? tipsOf(ownRepository(before ?? state));
  const comparison = { mirror, budget: newBudget(withPatches), state, before, known };
  const only = ref === undefined ? undefined : await spanOfRef(comparison, ref, checkout?.resolved);
  const { parts, notes } = await show(comparison, only);
  if (!checkout && !only) {
    const shown = before ? "all that changed since its first session began" : "only what is uncommitted";
    notes.push(`No checkout that shares the box's history was found, so this is ${shown}.`);
  }
  return { checkout: checkout?.folder ?? null, parts, refs: [], notes };
}
