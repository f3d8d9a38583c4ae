import { existsSync, statfsSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { formatSize } from "../../lib/size.ts";
import { waitUntil } from "../../lib/wait.ts";

/** Fails as soon as the engine's disk has less than `reserveBytes` free: a backup must not be what fills it. */
export async function guardDisk(task: string, reserveBytes: number): Promise<never> {
  const freeBytes = () => {
    const { bavail, bsize } = statfsSync(task === "mirror" ? PATHS.mirror : PATHS.snapshots);
    return bavail * bsize;
  };
  await waitUntil(() => freeBytes() < reserveBytes, { everyMs: 500 });
  throw new Failure(`The engine's disk has only ${formatSize(freeBytes())} free, so no backup is written.`, {
    next: "Free up space on that disk, then try again.",
  });
}

/** The bytes that a folder takes on the disk. */
export async function measure(folder: string): Promise<number> {
  return existsSync(folder) ? Number.parseInt(String(await runProgram("du", ["-sB1", folder])), 10) : 0;
}

/** The mirror forgets nothing, so a box could fill the disk through it while staying small itself. */
export async function refuseFullMirror(budgetBytes: number): Promise<void> {
  const bytes = await measure(PATHS.mirror);
  if (bytes < budgetBytes) return;
  const cause = `The mirror holds ${formatSize(bytes)}, more than the box's own storage budget, so it is no longer updated.`;
  throw new Failure(cause, {
    next: "Snapshots still hold the history. To keep updating the mirror, raise storage.budget.",
  });
}
