// Puts back one checkout: the workspace, a submodule or a worktree.

import { mkdirSync, readFileSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, posix } from "node:path";
import type { CheckoutState } from "../../backups/box-state.ts";
import { listCheckouts } from "../../backups/box-state.ts";
import { isFolder, lstatIfAny } from "../../backups/job/mirror-files.ts";
import { type Index, openIndex } from "../../backups/job/mirror-index.ts";
import { makeStandIn, type Reading } from "../../backups/job/mirror-source.ts";
import { isWithin } from "../../backups/places.ts";
import { Failure } from "../../lib/failure.ts";
import { fromLatin1, toLatin1 } from "../../lib/latin1.ts";
import { orElse } from "../../lib/or-else.ts";
import type { Checkpoint, GitFolder } from "../checkpoint.ts";
import { replaceFile, writeGitFiles, writeIndex } from "./git-folder.ts";
import { checkoutAt, emptyTree, workingCommit } from "./history.ts";
import { listNames, type Place, pathInJob, savedFolder } from "./place.ts";
import { restoreHead } from "./repository.ts";
import { restoreFiles } from "./working-files.ts";

/** `aside` is a path of the box. */
export type Undo = Place & {
  reading: Reading;
  target: Checkpoint;
  present: Checkpoint;
  aside: string;
  notes: string[];
};

/** A worktree's objects and refs are in its repository's folder. */
const commonFolder = (path: string) => (posix.basename(dirname(path)) === "worktrees" ? dirname(dirname(path)) : path);

function openCheckout(undo: Undo, { path, folder }: GitFolder): Promise<Index> {
  const source = makeStandIn(undo.reading, pathInJob(undo, commonFolder(path)));
  return openIndex(undo.reading, source, pathInJob(undo, path), pathInJob(undo, folder));
}

async function changeFiles(undo: Undo, saved: GitFolder, index: Index, wanted: CheckoutState | undefined) {
  const { folder } = saved;
  const left = [undo.target, undo.present]
    .flatMap(({ state }) => state.left.map(({ path }) => posix.resolve(undo.workspace, path)))
    .flatMap((path) => (path.startsWith(`${folder}/`) ? toLatin1(posix.relative(folder, path)) : []));
  const hidden = new Set((await index.entries()).flatMap(({ name, isHidden }) => (isHidden ? name : [])));
  const [empty, present] = [await emptyTree(undo.mirror), checkoutAt(undo.present.state, folder)];
  const aside = posix.join(undo.aside, "files", folder === undo.workspace ? "" : folder.replace(undo.workspace, ""));
  const isLeft = (name: string) => left.some((path) => isWithin(name, path));
  const { written, moved, unfiltered, unsaved } = await restoreFiles({
    index,
    scratch: undo.reading.scratch,
    from: (present?.index && workingCommit(present)) ?? empty,
    to: workingCommit(wanted) ?? empty,
    lfsStores: [`${undo.mirror}/lfs`, pathInJob(undo, `${commonFolder(saved.path)}/lfs`)],
    isLeft,
    wasSparse: (name) => hidden.has(name),
    aside: pathInJob(undo, aside),
  });
  const inner = listCheckouts(undo.target.state).map((each) => each.folder ?? "");
  const pathOf = (name: string) => posix.resolve(folder, fromLatin1(name));
  const isNew = (name: string) => !isLeft(name) && !inner.some((path) => isWithin(path, pathOf(name)));
  const tell = (names: string[], text: string) =>
    names.length > 0 && undo.notes.push(`${text}: ${listNames(names.map(pathOf))}.`);
  tell(moved, `In the way and not saved, so moved to ${aside}`);
  tell(
    unfiltered,
    "Not put back, for want of a git filter or a Git LFS object (run `git checkout` on them in the box)",
  );
  // What stays of a removed worktree is named with the checkout around it, or is outside any.
  if (wanted) tell(unsaved.filter(isNew), "Left as they are, since they were ignored until now or could not be saved");
  return new Set(written);
}

/** `index` is a copy, which git has changed without the box's config. */
async function keepIndex(path: string, index: Index): Promise<void> {
  const copy = (await index.run(["rev-parse", "--git-path", "index"])).toString().trim();
  replaceFile(`${path}/index`, readFileSync(copy));
}

async function restoreIndex(undo: Undo, saved: GitFolder, wanted: CheckoutState): Promise<Index> {
  const path = pathInJob(undo, saved.path);
  if (saved.index) {
    writeIndex(path, saved.index);
    const index = await openCheckout(undo, saved);
    if (await index.entries().catch(() => undefined)) return index;
    // It was split, and its other part is gone.
    rmSync(`${path}/index`);
  }
  const index = await openCheckout(undo, saved);
  const tree = wanted.staged ?? wanted.commit;
  await index.run(["read-tree", ...(tree ? ["--reset", tree] : ["--empty"])]);
  await keepIndex(path, index);
  return index;
}

/** Git takes a file of another size for changed without reading it, and line ends that it converts change the size. */
async function forgetSizes(undo: Undo, saved: GitFolder, written: Set<string>): Promise<void> {
  const index = await openCheckout(undo, saved);
  // An entry that is written again loses its flags, and `--intent-to-add` shows only as an empty file.
  const empty = (await index.run(["hash-object", "--no-filters", "--stdin"])).toString().trim();
  const entries = (await index.entries()).filter(
    ({ name, stage, isHidden, id }) => written.has(name) && stage === "0" && !isHidden && id !== empty,
  );
  if (entries.length === 0) return;
  await index.change([], entries);
  await keepIndex(pathInJob(undo, saved.path), index);
}

/** Makes again what ties a submodule or a worktree to its git folder. */
function link(undo: Undo, { folder, path }: GitFolder): void {
  const [gitFolder, dotGit] = [pathInJob(undo, path), `${pathInJob(undo, folder)}/.git`];
  const isWorktree = commonFolder(path) !== path;
  if (isWorktree && !lstatIfAny(`${gitFolder}/HEAD`)) {
    replaceFile(`${gitFolder}/commondir`, "../..\n");
    if (isFolder(`${commonFolder(gitFolder)}/reftable`))
      for (const name of ["reftable", "refs"]) mkdirSync(`${gitFolder}/${name}`, { recursive: true });
    replaceFile(`${gitFolder}/HEAD`, "ref: refs/heads/main\n");
  }
  if (isWorktree) replaceFile(`${gitFolder}/gitdir`, `${folder}/.git\n`);
  mkdirSync(dirname(dotGit), { recursive: true });
  if (!lstatIfAny(dotGit)) replaceFile(dotGit, `gitdir: ${isWorktree ? path : posix.relative(folder, path)}\n`);
}

export async function restoreCheckout(undo: Undo, wanted: CheckoutState): Promise<void> {
  const saved = savedFolder(undo.target, wanted.folder);
  if (!saved || wanted.index === null) throw new Failure("its files could not be read then");
  link(undo, saved);
  writeGitFiles(pathInJob(undo, saved.path), saved);
  await restoreHead(pathInJob(undo, saved.path), wanted);
  const written = await changeFiles(undo, saved, await restoreIndex(undo, saved, wanted), wanted);
  await forgetSizes(undo, saved, written);
}

/** A submodule keeps its repository in its parent's, as it does when git removes it. */
export async function removeCheckout(undo: Undo, present: CheckoutState): Promise<void> {
  const saved = savedFolder(undo.present, present.folder);
  if (!saved || present.index === null) throw new Failure("its files could not be saved");
  await changeFiles(undo, saved, await openCheckout(undo, saved), undefined);
  const [folder, isWorktree] = [pathInJob(undo, saved.folder), commonFolder(saved.path) !== saved.path];
  if (isFolder(`${folder}/.git`)) {
    const kept = pathInJob(undo, posix.join(undo.aside, "files", saved.folder.replace(undo.workspace, "")));
    mkdirSync(kept, { recursive: true });
    renameSync(`${folder}/.git`, `${kept}/.git`);
  } else rmSync(`${folder}/.git`, { force: true });
  if (isWorktree) rmSync(pathInJob(undo, saved.path), { recursive: true });
  orElse(() => rmdirSync(folder), undefined);
}
