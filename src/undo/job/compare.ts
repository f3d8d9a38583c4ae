// Splits the box's new work into parts: its checkouts, the other branches and tags, and the stashes.
import { posix } from "node:path";
import type { BoxState, CheckoutState } from "../../backups/box-state.ts";
import { git } from "../../backups/job/mirror-git.ts";
import { isBranchOrTag } from "../../backups/ref-names.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Part } from "../changes.ts";
import { type Budget, changedFiles, newBudget } from "./changed-files.ts";
import {
  checkoutAt,
  describeCommits,
  emptyTree,
  headName,
  ownRepository,
  pickBase,
  tipsOf,
  walk,
  workingCommit,
} from "./history.ts";

export const MAX_PARTS = 100;

/** `known` are the commits that are not new. With `before`, nor is what was uncommitted or stashed then. */
export type Comparison = { mirror: string; budget: Budget; state: BoxState; known: string[]; before?: BoxState };

/** What to compare. A null end has no files. */
export type Span = Pick<Part, "name"> & { from: string | null; to: string | null; commits: string[] } & Partial<
    Pick<Part, "isCheckedOut" | "hasUncommitted">
  >;

export async function resolveCommit(mirror: string, name: string): Promise<string | undefined> {
  return /^(\w+) commit \d+\n$/.exec(await git(mirror, ["cat-file", "--batch-check"], [`${name}^{commit}`]))?.[1];
}

export async function spanOfTip(mirror: string, name: string, tip: string | null, known: string[]): Promise<Span> {
  const { fresh, starts } = await walk(mirror, tip ? [tip] : [], known);
  return { name, from: fresh.length === 0 ? tip : await pickBase(mirror, starts), to: tip, commits: fresh };
}

export function withFiles(span: Span, checkout: CheckoutState, earlier?: CheckoutState): Span {
  // After a switch to another branch, what differs between the two is not new work.
  const isSameLine =
    earlier && (earlier.commit === span.from || (earlier.branch && earlier.branch === checkout.branch));
  const from = isSameLine ? workingCommit(earlier) : span.from;
  return { ...span, from, to: workingCommit(checkout), hasUncommitted: checkout.uncommitted !== null };
}

/** Each is compared with the commit that its parent's comparison starts from. */
async function submoduleSpans({ mirror, state, before }: Comparison, bases: Map<string, string | null>) {
  const spans: Span[] = [];
  for (const { path, checkout } of state.repositories.slice(1)) {
    const { folder, commit } = checkout;
    if (!folder) continue;
    const [parent = "", base] = [...bases].findLast(([outer]) => folder.startsWith(`${outer}/`)) ?? [];
    const entry = base ? await git(mirror, ["ls-tree", base, "--", `:(literal)${posix.relative(parent, folder)}`]) : "";
    const pinned = /^160000 commit (\w+)/.exec(entry)?.[1];
    const earlier = checkoutAt(before, folder);
    // All of a new submodule's history is someone else's work.
    const start = earlier?.commit ?? (pinned && (await resolveCommit(mirror, pinned))) ?? commit;
    const span = await spanOfTip(mirror, `submodule ${path}`, commit, start ? [start] : []);
    spans.push(withFiles({ ...span, from: start }, checkout, earlier));
    bases.set(folder, start);
  }
  return spans;
}

async function stashSpans({ mirror, state, before }: Comparison, isNew: (commit: string) => boolean) {
  const earlier = new Set(before && ownRepository(before).stashes.map(({ commit }) => commit));
  const spans: Span[] = [];
  for (const [at, { commit, message }] of ownRepository(state).stashes.slice(0, MAX_PARTS).entries()) {
    if (earlier.has(commit) || !isNew(commit)) continue;
    const name = `stash@{${at}} (${shortened(message, 200)})`;
    const [base = null, untracked] = await Promise.all([1, 3].map((nth) => resolveCommit(mirror, `${commit}^${nth}`)));
    spans.push({ name, from: base, to: commit, commits: [] });
    if (untracked) spans.push({ name: `${name}, untracked files`, from: null, to: untracked, commits: [] });
  }
  return spans;
}

export async function listSpans(comparison: Comparison): Promise<Span[]> {
  const { mirror, state, before } = comparison;
  const own = ownRepository(state);
  const named = Object.entries(own.refs).filter(([ref]) => isBranchOrTag(ref));
  const peeled = await git(
    mirror,
    ["cat-file", "--batch-check=%(objectname)"],
    named.map(([, id]) => `${id}^{}`),
  );
  const tips = peeled.split("\n");
  // One walk finds the few known commits that matter, out of a whole history.
  const all = await walk(mirror, [...tipsOf(own), ...own.stashes.map(({ commit }) => commit)], comparison.known);
  const order = new Map(all.fresh.map((id, at) => [id, at]));
  const known = [...all.starts];
  async function spanOf(name: string, tip: string | null): Promise<Span> {
    if (!tip || !order.has(tip)) return { name, from: tip, to: tip, commits: [] };
    const span = await spanOfTip(mirror, name, tip, known);
    known.push(tip);
    return span;
  }

  const spans: Span[] = [];
  const bases = new Map<string, string | null>();
  // A branch comes before those that were made from it, and no commit is shown twice.
  const age = (tip: string | null) => order.get(tip ?? "") ?? order.size;
  const others = named.map(([ref], at) => ({ ref, tip: tips[at] ?? "" })).filter(({ tip }) => order.has(tip));
  others.sort((a, b) => age(b.tip) - age(a.tip)).splice(MAX_PARTS);
  const branchSpans: Span[] = [];
  async function addBranchesOlderThan(limit: number): Promise<void> {
    for (const { ref, tip } of others.slice(branchSpans.length).filter((other) => age(other.tip) > limit))
      branchSpans.push(await spanOf(shortened(ref.replace("refs/heads/", "").replace("refs/tags/", "tag "), 300), tip));
  }
  for (const checkout of [own.checkout, ...own.worktrees.toSorted((a, b) => age(b.commit) - age(a.commit))]) {
    const isCheckedOut = checkout === own.checkout;
    // The worktree of a task may build on the branch of another.
    if (!isCheckedOut) await addBranchesOlderThan(age(checkout.commit));
    const name = `${headName(checkout)}${isCheckedOut ? "" : ` in the worktree ${checkout.folder ?? "that was deleted"}`}`;
    const span = withFiles(await spanOf(name, checkout.commit), checkout, checkoutAt(before, checkout.folder));
    spans.push({ ...span, isCheckedOut });
    if (checkout.folder) bases.set(checkout.folder, span.from);
  }
  spans.push(...(await submoduleSpans(comparison, bases)));
  await addBranchesOlderThan(-1);
  return [...spans, ...branchSpans, ...(await stashSpans(comparison, (commit) => order.has(commit)))];
}

export async function toPart({ mirror, budget }: Pick<Comparison, "mirror" | "budget">, span: Span): Promise<Part> {
  const { name, from, to, isCheckedOut = false, hasUncommitted = false } = span;
  const empty = from && to ? "" : await emptyTree(mirror);
  const files =
    from === to ? { files: [], hasMoreFiles: false } : await changedFiles(mirror, from ?? empty, to ?? empty, budget);
  return { name, isCheckedOut, hasUncommitted, commits: await describeCommits(mirror, span.commits), ...files };
}

/** A change that is in the index, and not in the working file, would still go into the next commit. */
export async function stagedPart(comparison: Comparison): Promise<Part | undefined> {
  const { staged, commit, index, uncommitted } = ownRepository(comparison.state).checkout;
  if (!staged || (comparison.before && ownRepository(comparison.before).checkout.index === index)) return undefined;
  const working = { name: "", from: commit, to: uncommitted ?? commit, commits: [] };
  const { files } = await toPart({ ...comparison, budget: newBudget(false) }, working);
  const shown = new Set(files.map(({ path }) => path));
  const span = { name: "staged, and not in the working files", from: commit, to: staged, commits: [] };
  const part = await toPart({ ...comparison, budget: { ...comparison.budget } }, span);
  return { ...part, files: part.files.filter(({ path }) => !shown.has(path)) };
}
