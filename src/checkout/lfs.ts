import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Copy, Original } from "./copy.ts";
import { joinRecords, tryGitOutput } from "./git.ts";
import type { FileList } from "./pack.ts";

/** A pointer has a version, a SHA-256 and a size, and Git LFS reads none that is over 1 KiB. */
const POINTER_BYTES = { least: 100, most: 1024 };

/** The Git LFS objects that the copy points to and the owner has. The store may also hold other repositories'. */
export async function listLfsObjects({ checkout, commonFolder }: Original, copy: Copy): Promise<FileList> {
  const storage = await tryGitOutput(checkout, "config", "--type=path", "--get", "lfs.storage");
  const store = resolve(commonFolder, storage ?? "lfs", "objects");
  if (!existsSync(store)) return new Map();
  const all = await copy.git(["cat-file", "--batch-all-objects", "--unordered", "--batch-check"]);
  const small = [...all.toString().matchAll(/^(\w+) blob (\d+)$/gm)]
    .filter(([, , size]) => Number(size) >= POINTER_BYTES.least && Number(size) <= POINTER_BYTES.most)
    .map(([, id = ""]) => id);
  const contents = await copy.git(["cat-file", "--batch"], joinRecords(small, "\n"));
  const names = (contents.toString("latin1").match(/(?<=^oid sha256:)[0-9a-f]{64}$/gm) ?? [])
    .map((id) => `${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`)
    .filter((name) => existsSync(join(store, name)));
  return new Map(names.map((name) => [`.git/lfs/objects/${name}`, Buffer.from(join(store, name))]));
}
