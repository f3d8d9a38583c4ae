// The permit is a file in a folder. No folder: nothing was ever started. A folder without the file: the kill switch is
// on. So the switch is thrown by an unlink alone, which works on a full disk, and only `release` writes the file again.
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { PATHS } from "../../box/paths.ts";
import type { Home } from "../../config/home.ts";
import { errorCode, Failure } from "../../lib/failure.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";

export const PERMIT_TEXT = `${JSON.stringify({ format: 1 })}\n`;
export const KILLED = {
  cause: "The kill switch is on, so nothing starts.",
  next: "Run `walledbox release`, then `walledbox start`.",
};
export const KILLED_NOTICE = `${KILLED.cause} ${KILLED.next}`;

export const permitIn = (folder: string) => join(folder, basename(PATHS.permitFile));

export function isKilled(home: Home): boolean {
  return existsSync(home.permit) && !existsSync(permitIn(home.permit));
}

export function refuseWhileKilled(home: Home): void {
  if (isKilled(home)) throw new Failure(KILLED.cause, KILLED);
}

/** Grants the permit if there never was one, and refuses if it was withdrawn. Gives the inode of its folder. */
export function ensurePermit(home: Home): string {
  if (!existsSync(home.permit)) {
    // The folder appears with the file in it, since an empty one would mean a kill.
    mkdirSync(dirname(home.permit), { recursive: true });
    const draft = mkdtempSync(`${home.permit}-`);
    try {
      writeFileSync(permitIn(draft), PERMIT_TEXT, { flush: true });
      if (!existsSync(home.permit)) renameSync(draft, home.permit);
    } catch (error) {
      if (errorCode(error) !== "ENOTEMPTY" && errorCode(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  refuseWhileKilled(home);
  return String(statSync(home.permit, { bigint: true }).ino);
}

export function withdrawPermit(home: Home): void {
  rmSync(permitIn(home.permit), { force: true });
  mkdirSync(home.permit, { recursive: true });
}

/** Makes a withdrawal outlast a power cut. It can be slow on a busy disk, so it comes after the boxes have ended. */
export function flushPermit(home: Home): void {
  const folder = openSync(home.permit, "r");
  try {
    fsyncSync(folder);
  } catch {
    // Some file systems cannot flush a folder.
  } finally {
    closeSync(folder);
  }
}

export function restorePermit(home: Home): void {
  if (!isKilled(home)) return;
  // Written aside, so that a failure on a full disk leaves the switch on.
  writeAtomically(permitIn(home.permit), PERMIT_TEXT);
}
