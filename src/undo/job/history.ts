// Questions about commits that the mirror has.
import type { BoxState, CheckoutState, RepositoryState } from "../../backups/box-state.ts";
import { checkoutsOf } from "../../backups/box-state.ts";
import { git } from "../../backups/job/mirror-git.ts";
import { isBranchOrTag } from "../../backups/ref-names.ts";
import { shortened } from "../../lib/plain-text.ts";
import { type Commits, MAX_COMMITS, type RefChange } from "../changes.ts";

const MAX_BASES = 100;

const NO_COMMITS: Commits = { count: 0, newest: [] };

export const emptyTree = async (mirror: string) => (await git(mirror, ["hash-object", "-t", "tree", "--stdin"])).trim();

/** A commit of a checkout's working files. Null if it has neither files nor commits. */
export const workingCommit = (checkout: CheckoutState | undefined) => checkout?.uncommitted ?? checkout?.commit ?? null;

export function ownRepository({ repositories: [own] }: BoxState): RepositoryState {
  if (!own) throw new Error("The mirror's record has no repository.");
  return own;
}

export const checkoutAt = (state: BoxState | undefined, folder: string | null) =>
  state?.repositories.flatMap(checkoutsOf).find((each) => folder !== null && each.folder === folder);

export function tipsOf(repository: RepositoryState): string[] {
  const heads = checkoutsOf(repository).flatMap(({ commit }) => commit ?? []);
  return [...new Set([...heads, ...Object.values(repository.refs)])];
}

const range = (tips: string[], known: string[]) => [...tips, ...known.map((id) => `^${id}`)];

/** The commits that lead to `tips` and not to `known`, newest first, and the known ones that they start from. */
export async function walk(mirror: string, tips: string[], known: string[]) {
  const command = ["rev-list", "--ignore-missing", "--topo-order", "--boundary", "--stdin"];
  const listed = tips.length > 0 ? await git(mirror, command, range(tips, known)) : "";
  return { fresh: [...(listed.match(/^\w+$/gm) ?? [])], starts: [...(listed.match(/(?<=^-)\w+$/gm) ?? [])] };
}

/** The latest of the commits that new work starts from. */
export async function pickBase(mirror: string, starts: string[]): Promise<string | null> {
  if (starts.length < 2) return starts[0] ?? null;
  return (await git(mirror, ["merge-base", "--independent", ...starts.slice(0, MAX_BASES)])).split("\n")[0] ?? null;
}

export async function describeCommits(mirror: string, ids: string[]): Promise<Commits> {
  if (ids.length === 0) return NO_COMMITS;
  const command = ["rev-list", "--no-walk=unsorted", "--format=%H %<(300,trunc)%s", "--stdin"];
  const listed = await git(mirror, command, ids.slice(0, MAX_COMMITS));
  const newest = listed.split("\n").flatMap((line) => {
    const [, id, subject = ""] = /^([0-9a-f]{40,64}) (.*)$/s.exec(line) ?? [];
    return id ? [{ id, subject: shortened(subject.trimEnd(), 200) }] : [];
  });
  return { count: ids.length, newest };
}

/** Branches and tags come first. A ref that could not be copied is not known to have changed. */
export function changedRefs(before: RepositoryState | undefined, after: RepositoryState | undefined): RefChange[] {
  const unknown = new Set([...(before?.refused ?? []), ...(after?.refused ?? [])]);
  return Object.keys({ ...before?.refs, ...after?.refs })
    .map((ref) => ({ ref, from: before?.refs[ref] ?? null, to: after?.refs[ref] ?? null }))
    .filter(({ ref, from, to }) => from !== to && !unknown.has(ref))
    .sort((a, b) => Number(isBranchOrTag(b.ref)) - Number(isBranchOrTag(a.ref)));
}

export function headName({ branch, commit }: CheckoutState): string {
  return branch ? shortened(branch.replace("refs/heads/", ""), 300) : `a detached HEAD at ${commit?.slice(0, 7)}`;
}
