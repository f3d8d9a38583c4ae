// The files that differ between two trees of the mirror, with their patches.

import { gitStream } from "../../backups/job/mirror-git.ts";
import { shortened } from "../../lib/plain-text.ts";
import { MIB } from "../../lib/size.ts";
import { type FileChange, type Files, MAX_FILES } from "../changes.ts";

const MAX_LIST_BYTES = 8 * MIB;
const MAX_FILE_PATCH_BYTES = MIB;
const MAX_READ_BYTES = 64 * MIB;
const STATUS: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** What one command may still show. It is shared by all of its comparisons. */
export const newBudget = (withPatches: boolean) => ({
  files: MAX_FILES,
  patchBytes: withPatches ? 8 * MIB : undefined,
});
export type Budget = ReturnType<typeof newBudget>;

/** The mirror is bare, so git reads no .gitattributes there, unless it is told to take them from a tree. */
async function readDiff(mirror: string, args: string[], maxBytes: number) {
  const settings = ["attr.tree=", "core.quotePath=false", "core.bigFileThreshold=16m"].flatMap((one) => ["-c", one]);
  const command = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", ...args];
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of gitStream([`--git-dir=${mirror}`, ...settings, ...command], "")) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { output: Buffer.concat(chunks), isCut: size > maxBytes };
}

/** Reads `--raw --numstat -z`, which lists all files in the first form and then in the second. */
function parseList(output: Buffer): FileChange[] {
  const words = output.toString().split("\0").slice(0, -1);
  const files: FileChange[] = [];
  let at = 0;
  while (words[at]?.startsWith(":")) {
    const [, mode = "", , id = "", letter = ""] = (words[at++] ?? "").split(" ");
    const status = STATUS[letter.charAt(0)] ?? "modified";
    const oldPath = status === "renamed" ? (words[at++] ?? null) : null;
    const path = words[at++];
    if (path) files.push({ path, status, oldPath, mode, id, added: null, removed: null, isCut: false });
  }
  for (const file of files) {
    const [, added, removed] = /^(\d+)\t(\d+)\t/.exec(words[at] ?? "") ?? [];
    if (added) Object.assign(file, { added: Number(added), removed: Number(removed) });
    at += file.oldPath === null ? 1 : 3;
  }
  return files;
}

/** One patch for each file. A file that changed its type has two in a row, which delete and add it. */
function splitPatches(output: Buffer): Buffer[] {
  const starts: number[] = [];
  let deleted: Buffer | undefined;
  for (let at = 0; at < output.length; at = output.indexOf("\ndiff --git ", at) + 1 || output.length) {
    const end = output.indexOf("\n", at);
    const line = output.subarray(at, end);
    const isFollowedBy = (words: string) => output.toString("latin1", end, end + words.length) === words;
    // The first line alone can be the same for different files, if their names hold " b/".
    if (!(deleted?.equals(line) && isFollowedBy("\nnew file mode"))) starts.push(at);
    deleted = isFollowedBy("\ndeleted file mode") ? line : undefined;
  }
  return starts.map((start, index) => output.subarray(start, starts[index + 1]));
}

/** A file has a limit of its own, so that one long file does not push out the others. */
function addPatches(files: FileChange[], patches: Buffer[], isLastCut: boolean, leftBytes: number): number {
  let left = leftBytes;
  for (const [index, file] of files.entries()) {
    const patch = patches[index] ?? Buffer.alloc(0);
    const limit = Math.min(left, MAX_FILE_PATCH_BYTES);
    const kept = patch.length <= limit ? patch : patch.subarray(0, patch.lastIndexOf("\n", limit) + 1);
    left = Math.max(left - kept.length, 0);
    file.patch = kept.toString();
    file.isCut = kept.length < patch.length || index >= patches.length - Number(isLastCut);
  }
  return left;
}

export async function changedFiles(mirror: string, from: string, to: string, budget: Budget): Promise<Files> {
  const read = (options: string[], maxBytes: number) => readDiff(mirror, [...options, from, to], maxBytes);
  // The mirror of a partial clone may lack the contents of a file. The names can still be given.
  const counted = await read(["-M", "--raw", "--numstat", "-z"], MAX_LIST_BYTES).catch(() => undefined);
  const list = counted ?? (await read(["--raw", "-z"], MAX_LIST_BYTES));
  const all = parseList(list.output);
  const files = all.slice(0, budget.files);
  budget.files -= files.length;
  if (budget.patchBytes !== undefined && files.length > 0) {
    const patches = counted && budget.patchBytes > 0 ? await read(["-M", "--patch"], MAX_READ_BYTES) : undefined;
    const split = patches ? splitPatches(patches.output) : [];
    budget.patchBytes = addPatches(files, split, patches?.isCut ?? false, budget.patchBytes);
  }
  return { files, hasMoreFiles: list.isCut || files.length < all.length };
}

/** An undo's plan travels as one line, so its lists and its names are bounded. */
export const MAX_IN_PLAN = 200;
export const shortName = (name: string) => shortened(name, 300);

export async function changedFilesInPlan(mirror: string, from: string, to: string): Promise<Files> {
  const { files, hasMoreFiles } = await changedFiles(mirror, from, to, { ...newBudget(false), files: MAX_IN_PLAN });
  const shorten = (file: FileChange) => ({
    ...file,
    path: shortName(file.path),
    oldPath: file.oldPath && shortName(file.oldPath),
  });
  return { files: files.map(shorten), hasMoreFiles };
}
