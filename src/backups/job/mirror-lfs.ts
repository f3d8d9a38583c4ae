// The mirror's store of Git LFS objects. The program git-lfs is never run.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, type PathLike } from "node:fs";
import { formatPointer, lfsObjectName, storeLfsObject } from "../lfs.ts";
import { listFolder, locateFrom, lstatIfAny, openFile } from "./mirror-files.ts";
import type { Reading, Source } from "./mirror-source.ts";

const MAX_OBJECTS = 200_000;
const NO_LFS_ROOM = "the mirror has no more room for Git LFS objects within storage.budget";

/** No more than `size` bytes, however the file grows. */
async function* readFile(path: PathLike, size: number): AsyncGenerator<Buffer> {
  const fd = size > 0 ? openFile(path) : undefined;
  if (fd !== undefined) yield* createReadStream("", { fd, end: size - 1 });
}

/** Resolves to the reason why the object could not be kept, if there is one. */
async function keep({ mirror, room }: Reading, id: string, path: PathLike, size: number) {
  if (existsSync(`${mirror}/lfs/${lfsObjectName(id)}`)) return undefined;
  if (size > room.lfsBytes) return NO_LFS_ROOM;
  room.lfsBytes -= size;
  room.spareBytes -= size;
  return (await storeLfsObject(`${mirror}/lfs`, id, readFile(path, size)))
    ? undefined
    : "its content does not match its hash";
}

/** The pointer that Git LFS would commit for a working file. */
export async function pointerFor(reading: Reading, path: PathLike, size: number) {
  const hash = createHash("sha256");
  for await (const chunk of readFile(path, size)) {
    reading.deadline.throwIfAborted();
    hash.update(chunk);
  }
  const id = hash.digest("hex");
  return { pointer: formatPointer(id, size), keep: () => keep(reading, id, path, size) };
}

/** Copies the objects that the mirror lacks. Resolves to whether the repository has any. */
export async function copyLfsObjects(reading: Reading, source: Source): Promise<boolean> {
  const store = locateFrom(reading.volumes, source.real, "lfs/objects");
  const within = (folder: string, pattern: RegExp) =>
    listFolder(folder, MAX_OBJECTS).flatMap((name) => (pattern.test(name) ? `${folder}/${name}` : []));
  const leave = (path: string, reason: string) =>
    reading.left.push({ path: path.slice(reading.volumes.root.length), reason });
  if (!store) return false;
  const found = [];
  for (const folder of within(store, /^[0-9a-f]{2}$/).flatMap((each) => within(each, /^[0-9a-f]{2}$/))) {
    for (const path of within(folder, /^[0-9a-f]{64}$/)) found.push({ path, stats: lstatIfAny(path) });
    if (found.length < MAX_OBJECTS) continue;
    leave(store, `only ${MAX_OBJECTS} of its objects are read`);
    break;
  }
  // If there is not room for all, the newest are the likeliest to exist nowhere else.
  for (const { path, stats } of found.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0))) {
    const reason = stats?.isFile() ? await keep(reading, path.slice(-64), path, stats.size) : "it is not a file";
    if (reason) leave(path, reason);
  }
  return found.length > 0;
}
