import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "./failure.ts";
import { shortHash } from "./short-hash.ts";

type Waiting = { onWait?: (pid: number) => void; signal?: AbortSignal };

function isHolderAlive(file: string, pid: number): boolean {
  try {
    // After a reboot the id may be another program's.
    if (statSync(file).mtimeMs < Date.now() - uptime() * 1000) return false;
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/**
 * Runs `work` while no other walledbox on this machine holds `key`. The lock is a folder that holds one file, named
 * for its holder's process id. A rename only replaces an empty folder, so clearing a dead holder cannot clear a live one.
 */
export async function withLock<T>(
  folder: string,
  key: string,
  work: () => Promise<T>,
  waiting: Waiting = {},
): Promise<T> {
  mkdirSync(folder, { recursive: true });
  const lock = join(folder, shortHash(key));
  let hasSaidSo = false;
  for (;;) {
    const claim = mkdtempSync(`${lock}-`);
    writeFileSync(join(claim, String(process.pid)), "");
    try {
      renameSync(claim, lock);
      break;
    } catch (error) {
      rmSync(claim, { recursive: true });
      if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
    }
    for (const holder of readdirSync(lock)) {
      if (!isHolderAlive(join(lock, holder), Number(holder))) rmSync(join(lock, holder), { force: true });
      else if (!hasSaidSo) {
        hasSaidSo = true;
        waiting.onWait?.(Number(holder));
      }
    }
    await sleep(50, undefined, { signal: waiting.signal });
  }
  try {
    return await work();
  } finally {
    rmSync(join(lock, String(process.pid)), { force: true });
  }
}
