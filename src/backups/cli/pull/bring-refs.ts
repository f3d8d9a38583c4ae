// Fetches one repository's work from the mirror, and names it in one of the owner's repositories.

import { git, tryGitOutput } from "../../../checkout/git.ts";
import { errorMessage, Failure } from "../../../lib/failure.ts";
import { joinLines, splitLines } from "../../../lib/lines.ts";
import type { RepositoryState } from "../../box-state.ts";
import { DATED, type Refs, refsUnder } from "../../ref-names.ts";
import { askGit, excluding, gitSucceeds, isAncestor, listRefs } from "./owner-git.ts";
import {
  isBranch,
  isUncommitted,
  listCurrent,
  listHeld,
  nameOfBoxRef,
  planRefs,
  tellCasesApart,
  withWritableNames,
} from "./plan-refs.ts";

/** Under this name go the submodules that the owner has not checked out. */
export const SUBMODULES = "@submodules/";

/** Nothing but the objects that are named. The mirror has checked those. */
const FETCH = [
  ...["-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"],
  ...["--no-auto-gc", "--no-recurse-submodules", "--no-write-commit-graph", "--stdin"],
];

/** `prefix` comes after refs/remotes/ in the names. With `only`, a ref of the box, all others are left as they are. */
export type Destination = { folder: string; prefix: string; only?: string };
export type Brought = Awaited<ReturnType<typeof bringRefs>>;

async function fetchObjects(folder: string, address: string[], tips: string[]): Promise<void> {
  const unseen = ["rev-list", "--quiet", "--stdin", "--not", "--all"];
  if (tips.length === 0 || (await gitSucceeds(folder, [...unseen, "--objects", "--missing=allow-promisor"], tips)))
    return;
  try {
    await git(folder, [...FETCH, ...address], { input: joinLines(tips) });
    // Git only warns of a history that is cut off at a commit whose parents the owner lacks.
    await askGit(folder, unseen, tips);
  } catch (error) {
    throw new Failure("The mirror's branches could not be fetched.", {
      output: error instanceof Failure ? error.output : errorMessage(error),
      next: "See what the mirror holds with `walledbox mirror`. If the box was made from a partial or shallow clone, run `git fetch` here and pull again.",
    });
  }
}

/** Those of `tips` that none of the current refs leads to. */
async function findUnreached(folder: string, tips: string[], current: Refs): Promise<Set<string>> {
  const reached = new Set(current.values());
  const others = [...new Set(tips)].filter((tip) => !reached.has(tip));
  if (others.length === 0) return new Set();
  const commits = splitLines(await askGit(folder, ["rev-list", "--stdin"], [...others, ...excluding(reached)]));
  const notCommits = (await askGit(folder, ["cat-file", "--batch-check"], others)).match(/^\w+(?= (?!commit))/gm) ?? [];
  return new Set([...commits, ...notCommits]);
}

/** Those of an earlier pull's uncommitted files that the box has committed since, exactly as they were. */
async function findCommitted(folder: string, before: Refs, current: Refs): Promise<string[]> {
  const listTrees = async (options: string[], commits: string[]): Promise<string[]> =>
    (await askGit(folder, ["rev-list", "--format=%T", ...options, "--stdin"], commits)).match(/^\w+$/gm) ?? [];
  const branches = [...current].filter(([name]) => isBranch(name)).map(([, tip]) => tip);
  const committed = [];
  for (const [name, tip] of before) {
    if (!isUncommitted(name) || current.get(name) === tip) continue;
    const [tree = ""] = await listTrees(["--no-walk"], [tip]);
    if ((await listTrees([], [...branches, ...excluding([tip])])).includes(tree)) committed.push(tip);
  }
  return committed;
}

/** Dated names are written first, so that an interruption loses nothing. Names are freed before a/b can replace a. */
async function writeRefs({ folder, prefix }: Destination, before: Refs, wanted: Refs): Promise<void> {
  const changed = [...wanted].filter(([name, tip]) => before.get(name) !== tip);
  const update = ([name, tip]: [string, string]) => `update refs/remotes/${prefix}${name} ${tip}`;
  for (const lines of [
    changed.filter(([name]) => DATED.test(name)).map(update),
    [...before.keys()].filter((name) => !wanted.has(name)).map((name) => `delete refs/remotes/${prefix}${name}`),
    changed.filter(([name]) => !DATED.test(name)).map(update),
  ]) {
    if (lines.length === 0) continue;
    await askGit(folder, ["update-ref", "--no-deref", "-m", "walledbox pull", "--stdin"], lines).catch((error) => {
      throw new Failure(`The refs under ${prefix} could not be written in ${folder}.`, {
        output: error instanceof Failure ? error.output : errorMessage(error),
        next: "Fix what git reports, then pull again. The mirror still has everything.",
      });
    });
  }
}

/** Without `state` the box no longer has the repository. `mirrorRefs` lack the prefix of their repository. */
export async function bringRefs(
  destination: Destination,
  address: string[],
  state: RepositoryState | undefined,
  mirrorRefs: Refs,
) {
  const { folder, prefix, only } = destination;
  const undated = (name: string) => name.replace(DATED, "").replaceAll("%2F", "/");
  const isAsked = (name: string) => only === undefined || undated(name) === undated(nameOfBoxRef(only) ?? "");
  const all = await listRefs(folder);
  const before = new Map(
    [...refsUnder(all, `refs/remotes/${prefix}`)].filter(([name]) => !name.startsWith(SUBMODULES) && isAsked(name)),
  );
  // The box was given the owner's tags, and they need no second name.
  const isNews = ([name, tip]: [string, string]) =>
    isAsked(name) && (!name.startsWith("@tags/") || before.has(name) || all.get(`refs/${name.slice(1)}`) !== tip);
  const held = new Map([...listHeld(mirrorRefs)].filter(isNews));
  let current = new Map([...(state ? listCurrent(state) : [])].filter(isNews));
  // A ref that could not be copied was not deleted, so it stays as it was last seen.
  for (const name of state?.refused.flatMap((ref) => nameOfBoxRef(ref) ?? []) ?? []) {
    const tip = before.get(name);
    if (tip) current.set(name, tip);
  }
  if ((await tryGitOutput(folder, "config", "--type=bool", "core.ignorecase")) === "true")
    current = tellCasesApart(current);
  current = withWritableNames(current);

  const known = new Set(all.values());
  const tips = new Set([...current.values(), ...held.values()]);
  await fetchObjects(
    folder,
    address,
    [...tips].filter((tip) => !known.has(tip)),
  );
  const unreached = await findUnreached(folder, [...before.values(), ...held.values()], current);
  for (const tip of await findCommitted(folder, before, current)) unreached.delete(tip);
  const wanted = await planRefs({
    current,
    held,
    before,
    isReached: (tip) => !unreached.has(tip),
    isAncestor: (earlier, tip) => isAncestor(folder, earlier, tip),
    now: new Date(),
  });
  await writeRefs(destination, before, wanted);
  const removed = [...before.keys()].filter((name) => !wanted.has(name)).map((name) => `${prefix}${name}`);
  return { ...destination, all, before, wanted, removed };
}
