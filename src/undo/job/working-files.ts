// Takes one checkout's files from the tree that was just saved to an earlier one. No other file is touched.
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isFolder, lstatIfAny, readStart } from "../../backups/job/mirror-files.ts";
import { type Entry, type Index, SUBMODULE_MODE } from "../../backups/job/mirror-index.ts";
import { findPointers, lfsObjectName, MAX_POINTER_BYTES } from "../../backups/lfs.ts";
import { pathIn } from "../../checkout/git.ts";
import { errorCode } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { runProgram } from "../../lib/program.ts";

const MAX_COMPARED_BYTES = 100 * 1024 ** 2;

/** Names are relative to the checkout, and in latin1. */
export type FileJob = {
  index: Index;
  scratch: string;
  from: string;
  to: string;
  /** Folders that may have Git LFS objects. */
  lfsStores: string[];
  /** Whether the mirror could not take a path, then or now. */
  isLeft(name: string): boolean;
  /** Whether a sparse checkout had no such file. */
  wasSparse(name: string): boolean;
  /** Where to move what is in the way and was not saved. */
  aside: string;
};

const parentsOf = (name: string): string[] =>
  dirname(name) === "." ? [] : [...parentsOf(dirname(name)), dirname(name)];

async function listFiles(index: Index, tree: string): Promise<Map<string, Entry>> {
  await index.run(["read-tree", tree]);
  return new Map((await index.entries()).map((entry) => [entry.name, entry]));
}

/** A file that the earlier rules ignore may have been there all along, as when a session takes .env out of .gitignore. */
async function findIgnored({ index, scratch, from, to }: FileJob): Promise<Set<string>> {
  const rules = mkdtempSync(`${scratch}/rules-`);
  const files = [...(await listFiles(index, to)).keys()].filter((name) => /(^|\/)\.gitignore$/.test(name));
  // A partial clone may lack some of them.
  await index.list(["checkout-index", `--prefix=${rules}/`, "-z", "--stdin"], files).catch(() => {});
  await index.run(["read-tree", from]);
  const list = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  return new Set(await index.list(["-C", rules, `--work-tree=${rules}`, ...list]));
}

async function move(from: Buffer, to: Buffer): Promise<void> {
  try {
    renameSync(from, to);
  } catch (error) {
    // A worktree may be on another volume.
    if (errorCode(error) !== "EXDEV") throw error;
    await runProgram("mv", ["-T", "--", from.toString(), to.toString()]);
  }
}

/** Deletes a file that was moved aside for one just like it. */
function dropIfSame(moved: Buffer, written: Buffer): boolean {
  const [one, other] = [lstatIfAny(moved), lstatIfAny(written)];
  if (!one?.isFile() || !other?.isFile() || one.size !== other.size || one.size > MAX_COMPARED_BYTES) return false;
  if (!readStart(moved, one.size).equals(readStart(written, one.size))) return false;
  chmodSync(written, one.mode);
  rmSync(moved);
  return true;
}

/** Git has written pointers, since it is given no filter. Gives the names whose content is nowhere to be found. */
function fillLfsFiles(folder: string, stores: string[], names: string[]): string[] {
  return names.filter((name) => {
    const [path, stats] = [pathIn(folder, name), lstatIfAny(pathIn(folder, name))];
    const [pointer] = stats?.isFile() && stats.size < MAX_POINTER_BYTES ? findPointers(readStart(path).toString()) : [];
    if (!pointer || !stats) return false;
    const content = stores
      .map((store) => `${store}/${lfsObjectName(pointer.id)}`)
      .find((each) => lstatIfAny(each)?.isFile());
    if (!content) return true;
    copyFileSync(content, path);
    chmodSync(path, stats.mode);
    return false;
  });
}

export async function restoreFiles(job: FileJob) {
  const { index } = job;
  const { folder } = index;
  const ignored = await findIgnored(job);
  const present = await listFiles(index, job.from);
  const wanted = await listFiles(index, job.to);
  const isFile = (entry?: Entry) => entry !== undefined && entry.mode !== SUBMODULE_MODE;
  const differs = ({ name, id, mode }: Entry) => present.get(name)?.id !== id || present.get(name)?.mode !== mode;
  const blocker = (name: string) => parentsOf(name).find((parent) => !isFolder(pathIn(folder, parent)));
  const exists = (name: string) => blocker(name) === undefined && lstatIfAny(pathIn(folder, name)) !== undefined;

  const extra = [...present.keys()].filter(
    (name) => isFile(present.get(name)) && !isFile(wanted.get(name)) && !job.isLeft(name),
  );
  const removed = extra.filter((name) => !ignored.has(name) && exists(name) && !isFolder(pathIn(folder, name)));
  for (const name of removed) rmSync(pathIn(folder, name));
  for (const parent of [...new Set(removed.flatMap(parentsOf))].sort().reverse())
    orElse(() => rmdirSync(pathIn(folder, parent)), undefined);

  const isDue = (entry: Entry) => (exists(entry.name) ? differs(entry) : !job.wasSparse(entry.name));
  const due = [...wanted.values()].filter((entry) => isDue(entry) && !job.isLeft(entry.name));
  const answers = await index.list(
    ["check-attr", "--cached", "-z", "--stdin", "filter"],
    due.map(({ name }) => name),
  );
  const filters = new Map(due.map(({ name }, at) => [name, answers[at * 3 + 2] ?? ""]));
  const needsFilter = (name: string) => filters.get(name) !== "lfs" && index.filters.includes(filters.get(name) ?? "");
  const written = due.filter(
    (entry) => !needsFilter(entry.name) && (isFile(entry) || !isFolder(pathIn(folder, entry.name))),
  );

  // What is in the way and not in the saved tree, such as an ignored file, is moved. It is never written over.
  const moved: string[] = [];
  for (const { name } of written) {
    const inWay = blocker(name) ?? name;
    const path = pathIn(folder, inWay);
    if (!lstatIfAny(path) || (inWay === name && isFile(present.get(name)) && !isFolder(path))) continue;
    orElse(() => rmdirSync(path), undefined);
    if (!lstatIfAny(path)) continue;
    mkdirSync(pathIn(job.aside, dirname(inWay)), { recursive: true });
    await move(path, pathIn(job.aside, inWay));
    moved.push(inWay);
  }
  const names = written.map(({ name }) => name);
  await index.list(["checkout-index", "--force", "-z", "--stdin"], names);
  const lacking = fillLfsFiles(
    folder,
    job.lfsStores,
    names.filter((name) => filters.get(name) === "lfs"),
  );
  return {
    written: names,
    moved: moved.filter((name) => !dropIfSame(pathIn(job.aside, name), pathIn(folder, name))),
    unfiltered: [...due.map(({ name }) => name).filter(needsFilter), ...lacking],
    /** What was not saved, such as files that were ignored until now. */
    unsaved: await index.list([
      "ls-files",
      "-z",
      "--others",
      "--exclude-standard",
      "--directory",
      "--no-empty-directory",
    ]),
  };
}
