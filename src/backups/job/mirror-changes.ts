// Brings the copy of an index up to date with the working files, as `git add --all` would, but within limits.
import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { pathIn } from "../../checkout/git.ts";
import { formatSize } from "../../lib/size.ts";
import { findPointers, MAX_POINTER_BYTES } from "../lfs.ts";
import { isFolder, lstatIfAny, readStart } from "./mirror-files.ts";
import { findFailing } from "./mirror-git.ts";
import { type Entry, type Index, SUBMODULE_MODE } from "./mirror-index.ts";
import { pointerFor } from "./mirror-lfs.ts";
import type { Reading } from "./mirror-source.ts";

export const LIMITS = {
  fileBytes: 100 * 1024 ** 2,
  lfsFileBytes: 4 * 1024 ** 3,
  bytes: 512 * 1024 ** 2,
  files: 20_000,
};
export const NESTED_REPOSITORY = "it is a git repository of its own, and not a submodule";

/** Names are relative to the checkout, and in latin1. */
export type Scan = {
  reading: Reading;
  index: Index;
  entries: Map<string, Entry>;
  leave(name: string, reason: string, isError?: boolean): void;
  /** Reads the submodule in a folder, and resolves to the commit that it is at. */
  readSubmodule(name: string, isTracked: boolean): Promise<string | null>;
};
type File = { name: string; stats: Stats };

/** Looks at a path without going through a link, as git does. */
function createLstat(folder: string) {
  const known = new Map([[".", true]]);
  const isReal = (name: string): boolean => {
    if (!known.has(name)) known.set(name, isReal(dirname(name)) && isFolder(pathIn(folder, name)));
    return known.get(name) === true;
  };
  return (name: string) => (isReal(dirname(name)) ? lstatIfAny(pathIn(folder, name)) : undefined);
}

/** A folder such as node_modules, if nobody ignored it, must not crowd out the rest. So the fullest goes first. */
function withinCount({ reading: { room }, leave }: Scan, names: string[]): string[] {
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const top = name.replace(/\/.*/s, "/");
    if (!groups.get(top)?.push(name)) groups.set(top, [name]);
  }
  return [...groups]
    .sort(([, a], [, b]) => a.length - b.length)
    .flatMap(([top, group]) => {
      if (group.length > room.files) {
        leave(top, `at most ${LIMITS.files} uncommitted files are taken`);
        return [];
      }
      room.files -= group.length;
      return group;
    });
}

async function addLfsFile({ reading, index, entries, leave }: Scan, { name, stats }: File): Promise<void> {
  if (stats.size > LIMITS.lfsFileBytes) return leave(name, `it is over ${formatSize(LIMITS.lfsFileBytes)}`);
  const { pointer, keep } = await pointerFor(reading, pathIn(index.folder, name), stats.size);
  const id = (await index.run(["hash-object", "-w", "--stdin"], pointer)).toString().trim();
  const entry = entries.get(name);
  const mode = stats.mode & 0o100 ? "100755" : "100644";
  const wanted = { name, id, mode: index.trustsModes ? mode : entry?.mode === "100755" ? entry.mode : "100644" };
  if (entry?.id === id && entry.mode === wanted.mode) return;
  const reason = await keep();
  if (reason) leave(name, reason);
  else await index.change([], [wanted]);
}

async function addFiles(scan: Scan, files: File[]): Promise<void> {
  const { reading, index, leave } = scan;
  if (files.length === 0) return;
  const answers = await index.list(
    ["check-attr", "-z", "--stdin", "filter"],
    files.map(({ name }) => name),
  );
  const filters = new Map(files.map(({ name, stats }, at) => [name, stats.isFile() ? answers[at * 3 + 2] : undefined]));
  const isPointer = ({ name, stats }: File) =>
    stats.size < MAX_POINTER_BYTES &&
    findPointers(readStart(pathIn(index.folder, name), stats.size).toString()).length > 0;

  const plain = [];
  for (const file of files.toSorted((a, b) => a.stats.size - b.stats.size)) {
    const { name, stats } = file;
    const filter = filters.get(name) ?? "";
    if (!stats.isFile() && !stats.isSymbolicLink()) leave(name, "it is not an ordinary file");
    else if (filter === "lfs" && stats.size > 0 && !isPointer(file)) await addLfsFile(scan, file);
    else if (filter !== "lfs" && index.filters.includes(filter))
      leave(name, "it needs a git filter, which is never run outside the box");
    else if (stats.size > LIMITS.fileBytes) leave(name, `it is uncommitted and over ${formatSize(LIMITS.fileBytes)}`);
    else if (stats.size > reading.room.bytes)
      leave(name, `at most ${formatSize(LIMITS.bytes)} of uncommitted files are taken`);
    else if (stats.size > reading.room.spareBytes)
      leave(name, "the mirror keeps the last quarter of storage.budget for commits");
    else {
      reading.room.bytes -= stats.size;
      reading.room.spareBytes -= stats.size;
      plain.push(name);
    }
  }
  const add = (some: string[]) => index.list(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], some);
  const failed = new Set(await findFailing(plain, add));
  // Git passes over a name that could harm a checkout, such as .GIT, and still succeeds.
  const taken = new Set(await index.list(["ls-files", "-z"]));
  for (const name of plain) {
    if (failed.has(name)) leave(name, "git could not read it", true);
    else if (!taken.has(name) && lstatIfAny(pathIn(index.folder, name))) leave(name, "git does not accept its name");
  }
}

async function updateSubmodules({ index, entries, readSubmodule }: Scan, look: ReturnType<typeof createLstat>) {
  const replaced = [];
  for (const { name, mode, id, isHidden } of entries.values()) {
    if (mode !== SUBMODULE_MODE) continue;
    if (!look(name)?.isDirectory()) {
      if (!isHidden) replaced.push(name);
      continue;
    }
    const commit = look(`${name}/.git`) && (await readSubmodule(name, true));
    if (commit && commit !== id) await index.change([], [{ name, mode, id: commit }]);
  }
  return replaced;
}

/** Names the work that `git status` does not show either. */
async function nameUnseen({ index, entries, leave }: Scan, look: ReturnType<typeof createLstat>): Promise<void> {
  const folders = new Set<string>();
  for (const name of entries.keys())
    for (let folder = dirname(name); folder !== "." && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  for (const folder of folders) if (look(`${folder}/.git`)) leave(`${folder}/.git`, NESTED_REPOSITORY);

  const hidden = [...entries.values()].filter(({ name, isHidden }) => {
    const stats = isHidden && !/^"|[\r\n]/.test(name) ? look(name) : undefined;
    return stats?.isFile() && stats.size <= LIMITS.fileBytes;
  });
  if (hidden.length === 0) return;
  const paths = Buffer.from(hidden.map(({ name }) => `${name}\n`).join(""), "latin1");
  const ids = (await index.run(["hash-object", "--stdin-paths"], paths)).toString().split("\n");
  for (const [at, { name, id }] of hidden.entries())
    if (ids[at] !== id) leave(name, "git was told to overlook changes to it (assume-unchanged or skip-worktree)");
}

export async function addChanges(scan: Scan): Promise<void> {
  const { index, entries } = scan;
  const look = createLstat(index.folder);
  const replaced = await updateSubmodules(scan, look);
  await nameUnseen(scan, look);
  const listChanged = () => index.list(["diff-files", "-z", "--name-only", "--ignore-submodules=all"]);
  let changed = await listChanged();
  if (changed.length > 0) {
    // A file that was only touched is no change, and must not count toward a limit.
    await index.run(["update-index", "-q", "--ignore-submodules", "--refresh"]);
    changed = await listChanged();
  }
  const isGone = (name: string) => look(name)?.isDirectory() !== false;
  await index.change([...replaced, ...changed.filter(isGone)], []);

  const others = await index.list(["ls-files", "-z", "--others", "--exclude-standard"]);
  for (const name of others) if (name.endsWith("/")) await scan.readSubmodule(name.slice(0, -1), false);
  const names = [
    ...withinCount(
      scan,
      changed.filter((name) => entries.has(name) && !isGone(name)),
    ),
    ...withinCount(
      scan,
      others.filter((name) => !name.endsWith("/")),
    ),
  ];
  await addFiles(
    scan,
    names.flatMap((name) => {
      const stats = look(name);
      return stats ? { name, stats } : [];
    }),
  );
}
