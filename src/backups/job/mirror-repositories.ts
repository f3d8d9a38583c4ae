// Finds and reads the box's repositories: the workspace's own, with its worktrees, and every submodule.
import { dirname, posix } from "node:path";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { idsAndTexts } from "../../lib/lines.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { RepositoryState } from "../box-state.ts";
import { isWithin } from "../places.ts";
import { commitLabel, isTooLong, MAX_REF_BYTES, parseRefs, REF_FORMAT, type Refs } from "../ref-names.ts";
import { NESTED_REPOSITORY } from "./mirror-changes.ts";
import { describeError, type Place, readCheckout } from "./mirror-checkout.ts";
import { isFolder, listFolder, locateFrom, lstatIfAny, smallText } from "./mirror-files.ts";
import { boundedGit } from "./mirror-git.ts";
import { makeStandIn, type Reading, type Source } from "./mirror-source.ts";

const MAX_REFS = 20_000;
const MAX_STASHES = 1000;
const MAX_MESSAGE_LENGTH = 300;
export const MAX_CHECKOUTS = 200;
const MAX_MODULE_DEPTH = 8;
const TOO_MANY = `at most ${MAX_CHECKOUTS} worktrees and submodules are read`;
/** Copies of a remote's refs, and git's own notes to itself. The stash is read entry by entry. */
const NOT_OWN = /^refs\/(remotes\/|prefetch\/|bisect\/|rewritten\/|stash$)/;

export type Found = { source: Source; state: RepositoryState };
/** The repositories by their git folders. One is entered before it is read, so that none is read twice. */
type Search = Reading & { found: Map<string, Found | undefined> };

async function readRefs({ folder }: Source) {
  // Git tells of a ref that it cannot read only in a warning.
  let printed = "";
  const listed = await boundedGit([`--git-dir=${folder}`, "for-each-ref", REF_FORMAT], {
    env: { GIT_REF_PARANOIA: "1" },
    onErrorOutput: (text) => {
      printed = `${printed}${text}`.slice(0, 100_000);
    },
  });
  const refs = new Map([...parseRefs(listed.toString())].filter(([ref]) => !NOT_OWN.test(ref)));
  if (refs.size > MAX_REFS) {
    throw new Failure(`The box has over ${MAX_REFS} branches and tags, too many to mirror.`, {
      next: "Delete some of them in the box, then run `walledbox mirror sync`.",
    });
  }
  const broken = printed.match(/(?<=ignoring (broken ref|ref with broken name) ).+/g) ?? [];
  return { refs, broken: broken.filter((ref) => !NOT_OWN.test(ref)).map((ref) => shortened(ref, MAX_REF_BYTES)) };
}

/** A ref whose name is too long is reported, and only its tip is recorded. */
function recordRefs({ left }: Search, path: string, refs: Refs): Pick<RepositoryState, "refs" | "unnamed"> {
  const named: Refs = new Map();
  const unnamed = new Set<string>();
  for (const [ref, tip] of refs) {
    if (!isTooLong(ref)) named.set(ref, tip);
    else {
      unnamed.add(tip);
      const reason = `its name is too long, so its commits are pulled as @${commitLabel(tip)}`;
      left.push({ path: posix.join(path, shortened(ref, 100)), reason });
    }
  }
  return { refs: Object.fromEntries(named), ...(unnamed.size > 0 && { unnamed: [...unnamed] }) };
}

async function readStashes({ left }: Search, source: Source, path: string) {
  const walk = ["log", "-g", `-${MAX_STASHES + 1}`, "--ignore-missing", "--format=%H %gs", "refs/stash", "--"];
  const where = posix.join(path, "refs/stash");
  const log = await source.ask(...walk).catch((error) => {
    left.push({ path: where, reason: `it cannot be read (${describeError(error)})`, isError: true });
    return "";
  });
  const stashes = idsAndTexts(log).map(([commit, message]) => ({
    commit,
    message: shortened(message, MAX_MESSAGE_LENGTH),
  }));
  if (stashes.length > MAX_STASHES)
    left.push({ path: where, reason: `only the newest ${MAX_STASHES} stashes are taken` });
  return stashes.slice(0, MAX_STASHES);
}

/** The git folder of a checkout, which `.git` either is or names. */
export function findGitFolder({ volumes }: Pick<Reading, "volumes">, folder: string): string | undefined {
  const dotGit = locateFrom(volumes, folder, ".git");
  const named = /^gitdir: ([^\r\n]+)/.exec(smallText(dotGit))?.[1];
  const found = named ? locateFrom(volumes, folder, named) : dotGit;
  return isFolder(found) ? found : undefined;
}

/** Resolves to the commit that it is at. */
async function readSubmodule(search: Search, place: Place): Promise<string | null> {
  if (!search.found.has(place.gitFolder)) {
    if (search.room.checkouts-- <= 0) search.left.push({ path: place.path, reason: TOO_MANY });
    else {
      await readRepository(search, place).catch((error) =>
        search.left.push({ path: place.path, reason: `it cannot be read (${describeError(error)})`, isError: true }),
      );
    }
  }
  return search.found.get(place.gitFolder)?.state.checkout.commit ?? null;
}

/** Reads a folder with a `.git` that lies in a checkout of `source`. */
async function readInner(search: Search, source: Source, outer: Place, name: string, isTracked: boolean) {
  const [path, folder] = [posix.join(outer.path, name), `${outer.folder}/${name}`];
  const gitFolder = findGitFolder(search, folder);
  // A worktree is read with its repository.
  if (gitFolder && dirname(gitFolder) === `${source.real}/worktrees`) return null;
  // Switching to a branch without a submodule leaves its folder untracked.
  const isSubmodule = isTracked || (gitFolder && isWithin(gitFolder, `${outer.gitFolder}/modules`));
  if (gitFolder && isSubmodule) return readSubmodule(search, { path, gitFolder, folder });
  const reason = isTracked ? "its git folder is missing, or is outside the box's volumes" : NESTED_REPOSITORY;
  search.left.push({ path, reason });
  return null;
}

/** Git keeps a submodule's repository when it is no longer checked out, under a name that is usually its path. */
async function readUnusedModules(search: Search, path: string, folder: string, depth = 0): Promise<void> {
  for (const name of listFolder(folder, MAX_CHECKOUTS)) {
    const place = { path: posix.join(path, name), gitFolder: `${folder}/${name}`, folder: undefined };
    if (!isFolder(place.gitFolder) || search.found.has(place.gitFolder) || search.room.checkouts < 0) continue;
    if (lstatIfAny(`${place.gitFolder}/HEAD`)) await readSubmodule(search, place);
    else if (depth < MAX_MODULE_DEPTH) await readUnusedModules(search, place.path, place.gitFolder, depth + 1);
  }
}

function findWorktrees({ volumes, room, left }: Search, source: Source): (Place & { name: string })[] {
  return listFolder(`${source.real}/worktrees`, MAX_CHECKOUTS + 1).flatMap((name) => {
    const gitFolder = `${source.real}/worktrees/${name}`;
    if (!isFolder(gitFolder)) return [];
    const named = dirname(smallText(`${gitFolder}/gitdir`).trim());
    const path = posix.resolve(gitFolder.slice(volumes.root.length), named);
    if (room.checkouts-- <= 0) {
      left.push({ path, reason: TOO_MANY });
      return [];
    }
    const folder = locateFrom(volumes, gitFolder, named);
    if (!folder)
      left.push({
        path,
        reason:
          "this worktree is outside the box's volumes, so only its commits can be read, and not its uncommitted files",
      });
    // A worktree whose folder was deleted still has a HEAD.
    return { name, path, gitFolder, folder: folder && lstatIfAny(`${folder}/.git`) ? folder : undefined };
  });
}

/** It has gone since it was found, or is a task's that checkout.sh marks as half made or half removed. */
function isUnsettled({ volumes }: Reading, { path, gitFolder, folder }: Place): boolean {
  const hasGone = !isFolder(gitFolder) || (folder !== undefined && !lstatIfAny(`${folder}/.git`));
  return hasGone || (dirname(path) === PATHS.tasks && lstatIfAny(`${volumes.root}${path}.new`) !== undefined);
}

async function readRepository(search: Search, place: Place): Promise<void> {
  search.found.set(place.gitFolder, undefined);
  const source = makeStandIn(search, place.gitFolder);
  const { refs, broken } = await readRefs(source);
  const stashes = await readStashes(search, source, place.path);
  async function read(each: Place) {
    const state = await readCheckout(search, source, refs, each, (...inner) =>
      readInner(search, source, each, ...inner),
    );
    await readUnusedModules(search, each.path, `${each.gitFolder}/modules`);
    return state;
  }
  const checkout = await read(place);
  const worktrees = [];
  for (const worktree of findWorktrees(search, source)) {
    const [known, wasUnsettled] = [search.left.length, isUnsettled(search, worktree)];
    const state = await read(worktree);
    const hasFailed = search.left.slice(known).some(({ isError }) => isError);
    // Tasks make and remove worktrees all the time, and their branches are read with the other refs.
    if (hasFailed && (wasUnsettled || isUnsettled(search, worktree))) search.left.splice(known);
    else worktrees.push({ name: worktree.name, ...state });
  }
  const recorded = recordRefs(search, place.path, refs);
  const state = { path: place.path, ...recorded, refused: broken, stashes, checkout, worktrees };
  search.found.set(place.gitFolder, { source, state });
}

/** The workspace's own repository comes first, and a submodule after its parent. */
export async function readRepositories(reading: Reading, folder: string): Promise<Found[]> {
  const search: Search = { ...reading, found: new Map() };
  await readRepository(search, { path: "", gitFolder: `${folder}/.git`, folder });
  const found = [...search.found.values()].filter((each) => each !== undefined);
  // A new submodule can take the path of one that is no longer checked out.
  const paths = new Set<string>();
  for (const { state } of found) {
    while (paths.has(state.path)) state.path += "+";
    paths.add(state.path);
  }
  return found;
}
