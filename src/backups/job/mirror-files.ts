// Reads the box's files from a job. Any of them may be a link to elsewhere, or a pipe that would never answer.
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  opendirSync,
  openSync,
  type PathLike,
  readlinkSync,
  readSync,
} from "node:fs";
import { posix } from "node:path";
import { orElse } from "../../lib/or-else.ts";
import { isWithin } from "../places.ts";

/** `folders` are the box's paths that can be read. Each is here under `root`. */
export type Volumes = { root: string; folders: string[] };

const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_LINKS = 40;
export const MAX_PATH_LENGTH = 4096;

export const lstatIfAny = (path: PathLike | undefined) => (path ? orElse(() => lstatSync(path), undefined) : undefined);
export const isFolder = (path: PathLike | undefined) => lstatIfAny(path)?.isDirectory() === true;

/** Where a path of the box is here, with links followed as the box would. Undefined if it leaves the volumes. */
function locate({ root, folders }: Volumes, path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH) return undefined;
  const parts = path.split("/");
  let [at, links] = ["/", 0];
  for (let part = parts.shift(); part !== undefined; part = parts.shift()) {
    const next = posix.join(at, part);
    if (!folders.some((folder) => isWithin(next, folder) || isWithin(folder, next))) return undefined;
    const target = orElse(() => readlinkSync(`${root}${next}`), undefined);
    if (target === undefined) at = next;
    else if (++links > MAX_LINKS) return undefined;
    else {
      parts.unshift(...target.split("/"));
      if (target.startsWith("/")) at = "/";
    }
  }
  return folders.some((folder) => isWithin(at, folder)) ? `${root}${at}` : undefined;
}

/** As `locate`, for a path that may be relative to `folder`, which is a path here. */
export function locateFrom(volumes: Volumes, folder: string, path: string): string | undefined {
  return locate(volumes, path.startsWith("/") ? path : `${folder.slice(volumes.root.length)}/${path}`);
}

/** Opens an ordinary file, and nothing else. The caller closes it. */
export function openFile(path: PathLike | undefined): number | undefined {
  if (!path || !lstatIfAny(path)?.isFile()) return undefined;
  const file = orElse(
    () => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW),
    undefined,
  );
  if (file === undefined || fstatSync(file).isFile()) return file;
  closeSync(file);
  return undefined;
}

/** The start of a file, or nothing if it is anything else. */
export function readStart(path: PathLike | undefined, maxBytes = MAX_TEXT_BYTES): Buffer {
  const file = openFile(path);
  if (file === undefined) return Buffer.alloc(0);
  try {
    const buffer = Buffer.alloc(Math.min(maxBytes, fstatSync(file).size));
    return buffer.subarray(0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

export const smallText = (path: string | undefined) => readStart(path).toString();

/** At most `limit` of the names in a folder, in order. */
export function listFolder(path: string | undefined, limit: number): string[] {
  if (!path || !isFolder(path)) return [];
  const [folder, names] = [opendirSync(path), [] as string[]];
  for (let entry = folder.readSync(); entry && names.length < limit; entry = folder.readSync()) names.push(entry.name);
  folder.closeSync();
  return names.sort();
}
