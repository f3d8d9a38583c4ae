import { posix } from "node:path";
import { nodeInBox } from "../../box/container-spec.ts";
import { WRITABLE_VOLUMES } from "../../box/volumes.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import deletePaths from "./delete-paths.inline.cjs?raw";

/** Scratch and downloads, which are emptied rather than removed. Nothing in them is worth a snapshot. */
export const SCRATCH_FOLDERS = ["/tmp", "/var/cache/apt/archives", "/root/.cache", "/root/.npm/_cacache"];
const KEPT = ["/", "/bin", "/etc", "/lib", "/sbin", "/usr", ...WRITABLE_VOLUMES.map((volume) => `/${volume}`)];
const DELETE_WITHIN_MS = 30 * 60_000;

export function isScratch(path: string): boolean {
  return SCRATCH_FOLDERS.some((folder) => `${path}/`.startsWith(`${folder}/`));
}

/** A path in the box as the owner typed it, if it is one that may be deleted. */
export function checkedPathToFree(typed: string): string {
  if (!typed.startsWith("/")) {
    const next = "Write it as `walledbox storage` shows it, such as /workspace/out.";
    throw usageFailure(`"${typed}" is not an absolute path.`, next);
  }
  const path = posix.resolve(typed);
  if (KEPT.includes(path) && !isScratch(path)) {
    throw usageFailure(`The box needs ${path}, so it cannot be deleted.`, "Name something inside it.");
  }
  return path;
}

/**
 * Deletes files in a box. Its own layer can only be changed from within, so a stopped box is started for the while:
 * with its init alone, no service and no network.
 */
export async function freeSpace(engine: Engine, box: string, paths: string[]): Promise<void> {
  const container = engine.box(box);
  const wasRunning = await container.isRunning();
  if (!wasRunning) await container.start();
  try {
    const signal = AbortSignal.timeout(DELETE_WITHIN_MS);
    const deletion = nodeInBox(["-e", deletePaths, "--", SCRATCH_FOLDERS.join(":"), ...paths]);
    const { exitCode, stderr } = await container.exec(deletion, { signal });
    if (exitCode !== 0) {
      throw new Failure("The files could not be deleted.", {
        output: stderr,
        next: "See what is there with `walledbox storage`.",
      });
    }
  } finally {
    if (!wasRunning) await container.kill();
  }
}
