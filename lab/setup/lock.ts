import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../src/lib/failure.ts";
import { CACHE } from "../layout.ts";

/** Runs `work` while no other process holds the lock of this name. The kernel frees the lock if this one dies. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  mkdirSync(join(CACHE, "locks"), { recursive: true });
  const file = openSync(join(CACHE, "locks", name), "w");
  // The lock belongs to the open file, so it stays ours after flock has ended.
  const take = (...flags: string[]) => spawnSync("flock", [...flags, "0"], { stdio: [file] }).status === 0;
  try {
    if (!take("--nonblock")) {
      console.error(`Waiting for another run to finish with ${name}`);
      if (!take()) throw new Failure(`Could not lock ${name}.`, { next: "Check that `flock` is installed." });
    }
    return await work();
  } finally {
    closeSync(file);
  }
}
