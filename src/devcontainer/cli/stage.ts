// A build sees a copy of the checkout that has only what the box gets anyway: no ignored or decrypted file, and nothing
// of .git.
import { constants } from "node:fs";
import { copyFile, mkdir, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { listFiles, placeIn } from "../checkout.ts";

/** Copies the files and folders at `places` into `stage`, under the same paths. A link that leads out is dropped. */
export async function stageFiles(checkout: string, places: string[], stage: string, signal?: AbortSignal) {
  const files = (await listFiles(checkout, places)).flatMap(({ path, isFiltered }) => (isFiltered ? [] : path));
  // A path that goes through a link is not where git has it.
  for (const path of files.filter((each) => placeIn(checkout, dirname(each)) === relative(".", dirname(each)))) {
    signal?.throwIfAborted();
    const real = placeIn(checkout, path);
    if (real === undefined) continue;
    await mkdir(join(stage, dirname(path)), { recursive: true });
    if (real === path) await copyFile(join(checkout, path), join(stage, path), constants.COPYFILE_FICLONE);
    else await symlink(relative(join(stage, dirname(path)), join(stage, real)) || ".", join(stage, path));
  }
}
