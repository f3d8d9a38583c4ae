import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "./failure.ts";
import { shortHash } from "./short-hash.ts";
import { waitUntil } from "./wait.ts";

/** A holder renews its lock every second, so one that is this old belongs to a process that was killed. */
const STALE_MS = 5000;

/** Runs `work` while no other walledbox on this machine holds `key`. `onWait` is called once, if it has to wait. */
export async function withLock<T>(
  folder: string,
  key: string,
  work: () => Promise<T>,
  { onWait, signal }: { onWait?: () => void; signal?: AbortSignal } = {},
): Promise<T> {
  // Loaded late, because it installs signal handlers.
  const { lock } = (await import("proper-lockfile")).default;
  mkdirSync(folder, { recursive: true });
  const tryLock = () =>
    lock(join(folder, shortHash(key)), { realpath: false, stale: STALE_MS, update: 1000 }).catch((error) => {
      if (errorCode(error) !== "ELOCKED") throw error;
      onWait?.();
      onWait = undefined;
      return undefined;
    });
  const release = await waitUntil(tryLock, { everyMs: 50, signal });
  try {
    return await work();
  } finally {
    await release?.();
  }
}
