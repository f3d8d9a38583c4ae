// The released program, built from this repository's history.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { CACHE, CHECKOUT } from "../layout.ts";
import { remove, system } from "../programs.ts";
import { withLock } from "../setup/lock.ts";

export const RELEASED_COMMIT = "b132edf0bd9fe8b4ba874188cc1d908db833c14c";

export const RELEASED_FOLDER = join(CACHE, "released", RELEASED_COMMIT);
export const RELEASED_CLI = join(RELEASED_FOLDER, "walledbox");

const PATCHED_FOLDER = `${RELEASED_FOLDER}-patched`;
export const PATCHED_CLI = join(PATCHED_FOLDER, "walledbox");

function unpack(): void {
  if (spawnSync("git", ["cat-file", "-e", `${RELEASED_COMMIT}^{commit}`], { cwd: CHECKOUT }).status !== 0) {
    throw new Error(
      `The released commit is not in this clone, which may be shallow. Run \`git fetch origin ${RELEASED_COMMIT}\`.`,
    );
  }
  const partial = `${RELEASED_FOLDER}.partial`;
  remove(partial);
  mkdirSync(partial, { recursive: true });
  execFileSync("git", ["archive", `--output=${partial}/source.tar`, RELEASED_COMMIT], { cwd: CHECKOUT });
  system("tar", ["-xf", "source.tar"], { cwd: partial });
  remove(join(partial, "source.tar"));
  renameSync(partial, RELEASED_FOLDER);
}

/** Builds it with its own lockfile, unless the lab's cache has it already. */
export function buildReleased(): Promise<void> {
  return withLock("the released program", async () => {
    if (!existsSync(RELEASED_FOLDER)) unpack();
    execFileSync(join(RELEASED_FOLDER, "scripts", "refresh"), { stdio: "pipe" });
  });
}

/**
 * The release mounts the engine's socket on a file in a read-only volume of the warden. A newer Docker refuses to read
 * any file from such a container, and no setting changes that. This is the release with the socket mounted elsewhere.
 */
export async function buildPatched(): Promise<void> {
  await buildReleased();
  await withLock("the released program", async () => {
    if (!existsSync(PATCHED_FOLDER)) {
      const partial = `${PATCHED_FOLDER}.partial`;
      remove(partial);
      system("cp", ["--archive", "--link", RELEASED_FOLDER, partial]);
      remove(join(partial, "dist"));
      // sed replaces the file, so the release's own, which is a hard link to it, stays as it is.
      system("sed", ["-i", 's|"/walledbox/engine.sock"|"/engine.sock"|', join(partial, "src/walls/paths.ts")]);
      renameSync(partial, PATCHED_FOLDER);
    }
    execFileSync(join(PATCHED_FOLDER, "scripts", "refresh"), { stdio: "pipe" });
  });
}
