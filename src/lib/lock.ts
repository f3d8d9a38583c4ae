import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { errorCode } from "./failure.ts";
import { orElse } from "./or-else.ts";
import { shortHash } from "./short-hash.ts";
import { waitUntil } from "./wait.ts";

/** A holder renews its lock every second, so one that is this old belongs to a process that was killed. */
const STALE_MS = 5000;

/** A suspended holder renews nothing, and must still keep its lock. After a reboot its id may be another program's. */
function isHolderAlive(path: string): boolean {
  const isFromThisBoot = () => statSync(`${path}.lock`).mtimeMs > Date.now() - uptime() * 1000;
  const holder = () => Number.parseInt(readFileSync(`${path}.pid`, "utf8"), 10);
  return orElse(() => isFromThisBoot() && process.kill(holder(), 0), false);
}

/** What the holder of `key` said that it is for, if there is a holder. */
export function readLockPurpose(folder: string, key: string): string | undefined {
  const path = join(folder, shortHash(key));
  return isHolderAlive(path) ? orElse(() => readFileSync(`${path}.pid`, "utf8").split("\n")[1], undefined) : undefined;
}

/** Whether a walledbox on this machine holds any lock but `key`, which the caller holds. */
export function isAnyOtherHeld(folder: string, key: string): boolean {
  const names = readdirSync(folder).flatMap((file) => /^(.*)\.lock$/.exec(file)?.[1] ?? []);
  return names.some((name) => name !== shortHash(key) && isHolderAlive(join(folder, name)));
}

/** Runs `work` while no other walledbox on this machine holds `key`. `onWait` is called once, if it has to wait. */
export async function withLock<T>(
  folder: string,
  key: string,
  work: () => Promise<T>,
  { onWait, signal, purpose = "" }: { onWait?: () => void; signal?: AbortSignal; purpose?: string } = {},
): Promise<T> {
  // Loaded late, because it installs signal handlers.
  const { lock } = (await import("proper-lockfile")).default;
  mkdirSync(folder, { recursive: true });
  const path = join(folder, shortHash(key));
  async function tryLock() {
    try {
      if (!isHolderAlive(path)) return await lock(path, { realpath: false, stale: STALE_MS, update: 1000 });
    } catch (error) {
      if (errorCode(error) !== "ELOCKED") throw error;
    }
    onWait?.();
    onWait = undefined;
    return undefined;
  }
  const release = await waitUntil(tryLock, { everyMs: 50, signal });
  try {
    writeFileSync(`${path}.pid`, `${process.pid}\n${purpose}`);
    return await work();
  } finally {
    rmSync(`${path}.pid`, { force: true });
    await release?.();
  }
}
