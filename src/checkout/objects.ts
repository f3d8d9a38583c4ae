// Only objects that something names are copied. The rest may be what the owner removed on purpose, such as a secret.
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { lastValue, promisorRemotes } from "./config.ts";
import type { Copy, Original } from "./copy.ts";
import { joinRecords } from "./git.ts";

/** The folders that hold the repository's objects. The box could not fetch from a promisor that is on this machine. */
export function objectFolders({ checkout, commonFolder, config }: Original): string[] {
  const promisors = promisorRemotes(config)
    .flatMap((name) => lastValue(config, `remote.${name}.url`) ?? [])
    .map((address) => (address.startsWith("file:///") ? fileURLToPath(address) : resolve(checkout, address)))
    .flatMap((folder) => [join(folder, "objects"), join(folder, ".git", "objects")]);
  return [join(commonFolder, "objects"), ...promisors.filter((folder) => existsSync(join(folder, "pack")))];
}

/** Gives the pack's path, without its ending. */
async function writePack(copy: Copy, objects: Buffer | AsyncIterable<Buffer>): Promise<string | undefined> {
  const base = join(copy.gitFolder, "objects", "pack", "pack");
  const pack = ["pack-objects", "--quiet", "--non-empty", "--delta-base-offset", base];
  const name = (await text(copy.stream(pack, objects))).trim();
  return name ? `${base}-${name}` : undefined;
}

/** Packs the objects that `git rev-list` finds, less those that a partial clone lacks. Gives the path as `writePack` does. */
export async function packHistory({ config }: Original, borrowing: Copy, options: string[], revisions: string[]) {
  const isPartial = promisorRemotes(config).length > 0;
  const walk = ["rev-list", "--objects", ...(isPartial ? ["--missing=allow-any"] : []), ...options, "--stdin"];
  const pack = await writePack(borrowing, borrowing.stream(walk, joinRecords(revisions, "\n")));
  // This tells git that what the pack refers to and lacks can be fetched.
  if (pack && isPartial) writeFileSync(`${pack}.promisor`, "");
  return pack;
}

/** Packs all that the copy's refs and `others` lead to. `borrowing` is the copy with the owner's objects in view. */
export async function copyHistory(original: Original, borrowing: Copy, others: string[]) {
  const shallow = join(original.commonFolder, "shallow");
  if (existsSync(shallow)) cpSync(shallow, join(borrowing.gitFolder, "shallow"));
  await packHistory(original, borrowing, ["--all", "--reflog"], await borrowing.findObjects(others));
}

/** Copies the index itself, which keeps its conflicts and its flags, and then the objects that only it names. */
export async function copyIndex({ checkout, gitFolder }: Original, copy: Copy, borrowing: Copy, options: string[]) {
  const names = readdirSync(gitFolder).filter((name) => name === "index" || name.startsWith("sharedindex."));
  if (!names.includes("index")) return;
  // Git compares the index's time with those of the files.
  for (const name of names) cpSync(join(gitFolder, name), join(copy.gitFolder, name), { preserveTimestamps: true });
  const plain = ["--no-split-index", "--no-untracked-cache", "--no-fsmonitor", "--force-write-index"];
  await copy.git([...options, "update-index", ...plain], undefined, { GIT_WORK_TREE: checkout });
  for (const name of readdirSync(copy.gitFolder))
    if (name.startsWith("sharedindex.")) rmSync(join(copy.gitFolder, name));

  const listed = await copy.git(["rev-list", "--objects", "--indexed-objects", "--missing=print"]);
  const missing = listed.toString().match(/(?<=^\?)\w+$/gm) ?? [];
  await writePack(borrowing, joinRecords(await borrowing.findObjects(missing), "\n"));
}
