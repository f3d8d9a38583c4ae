// The files of a git folder that are neither refs nor objects: the index, settings, and a merge or rebase under way.

import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { type BoxState, listCheckouts } from "../../backups/box-state.ts";
import { isFolder, listFolder, lstatIfAny, readStart, type Volumes } from "../../backups/job/mirror-files.ts";
import { findGitFolder } from "../../backups/job/mirror-repositories.ts";
import { MIB } from "../../lib/size.ts";
import type { GitFolder } from "../checkpoint.ts";

const MAX_NAMES = 2000;
/** What a file takes in a checkpoint besides its name and its content. */
const ENTRY_BYTES = 64;

const SETTINGS = ["config", "config.worktree", "shallow", "info/exclude", "info/attributes", "info/sparse-checkout"];
export const OPERATION_REFS = ["CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH", "AUTO_MERGE"];
const OPERATION_FOLDERS = ["rebase-merge", "rebase-apply", "sequencer"];
const OPERATION = [
  ...OPERATION_REFS,
  ...OPERATION_FOLDERS,
  ...["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "SQUASH_MSG"],
  ...["START", "LOG", "NAMES", "TERMS", "HEAD", "EXPECTED_REV", "ANCESTORS_OK", "FIRST_PARENT"].map(
    (end) => `BISECT_${end}`,
  ),
];

export const isSetting = (name: string) => SETTINGS.includes(name);
export const savedText = (saved: GitFolder | undefined, name: string) =>
  Buffer.from(saved?.files[name] ?? "", "base64").toString();

/** What a checkpoint may still take. A file that does not fit is left out. */
type Room = { fileBytes: number; indexBytes: number };

function readFolder(path: string, room: Room): Pick<GitFolder, "files" | "index"> {
  const files: GitFolder["files"] = {};
  const within = (name: string) => listFolder(`${path}/${name}`, MAX_NAMES).map((inner) => `${name}/${inner}`);
  for (const name of [...SETTINGS, ...OPERATION, ...OPERATION_FOLDERS.flatMap(within)]) {
    const stats = lstatIfAny(`${path}/${name}`);
    if (!stats?.isFile() || !isFolder(dirname(`${path}/${name}`))) continue;
    const bytes = stats.size + Buffer.byteLength(JSON.stringify(name)) + ENTRY_BYTES;
    if (bytes > room.fileBytes) continue;
    room.fileBytes -= bytes;
    files[name] = readStart(`${path}/${name}`, stats.size).toString("base64");
  }
  const stats = lstatIfAny(`${path}/index`);
  if (!stats?.isFile() || stats.size > room.indexBytes) return { files };
  room.indexBytes -= stats.size;
  const content = gzipSync(readStart(`${path}/index`, stats.size), { level: 1 }).toString("base64");
  return { files, index: { content, modifiedMs: stats.mtimeMs } };
}

export function readGitFolders(volumes: Volumes, state: BoxState): GitFolder[] {
  const room = { fileBytes: 8 * MIB, indexBytes: 32 * MIB };
  return listCheckouts(state).flatMap(({ folder }) => {
    const path = folder && findGitFolder({ volumes }, `${volumes.root}${folder}`);
    return path ? [{ folder, path: path.slice(volumes.root.length), ...readFolder(path, room) }] : [];
  });
}

/** Never writes through a link that the box left in the file's place. */
export function replaceFile(path: string, content: string | Buffer): void {
  if (!isFolder(dirname(path))) rmSync(dirname(path), { force: true });
  mkdirSync(dirname(path), { recursive: true });
  rmSync(`${path}.lock`, { recursive: true, force: true });
  writeFileSync(`${path}.lock`, content, { flush: true, flag: "wx" });
  if (isFolder(path)) rmSync(path, { recursive: true });
  renameSync(`${path}.lock`, path);
}

export function writeGitFiles(path: string, { files }: GitFolder): void {
  // A config is missing from a checkpoint only if it was too large, and no repository works without one.
  const stale = [...SETTINGS.filter((name) => name !== "config" && !(name in files)), ...OPERATION];
  for (const name of stale)
    if (isFolder(dirname(`${path}/${name}`))) rmSync(`${path}/${name}`, { recursive: true, force: true });
  for (const [name, content] of Object.entries(files)) replaceFile(`${path}/${name}`, Buffer.from(content, "base64"));
}

export function writeIndex(path: string, { content, modifiedMs }: NonNullable<GitFolder["index"]>): void {
  replaceFile(`${path}/index`, gunzipSync(Buffer.from(content, "base64")));
  // Git reads a file again if it is not older than the index.
  utimesSync(`${path}/index`, new Date(), Math.floor(modifiedMs / 1000));
}
