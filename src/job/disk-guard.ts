import { statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../messages/failure.ts";
import { PATHS } from "../walls/paths.ts";
import { formatSize } from "../walls/size.ts";

const LOOK_EVERY_MS = 500;

/** Fails as soon as the engine's disk has less than `reserveBytes` free: a backup must not be what fills it. */
export async function guardDisk(task: string, reserveBytes: number): Promise<never> {
  for (;;) {
    const { bavail, bsize } = statfsSync(task === "mirror" ? PATHS.mirror : PATHS.snapshots);
    if (bavail * bsize < reserveBytes) {
      throw new Failure(`The engine's disk has only ${formatSize(bavail * bsize)} free, so no backup is written.`, {
        next: "Make room on that disk, then try again.",
      });
    }
    await sleep(LOOK_EVERY_MS);
  }
}
