import { statfsSync } from "node:fs";
import { PATHS } from "../../walls/paths.ts";
import { type StorageWalls, storageBounds } from "../../walls/storage.ts";

/** A disk with no inodes left is as full as one with no blocks. */
const RESERVED_INODES = 10_000;

export type Disk = { freeBytes: number; isOutOfInodes: boolean };

/** The engine's disk, seen through a volume. It shows growth at once, in deleted files too. */
export function lookAtDisk(): Disk {
  const { bavail, bsize, files, ffree } = statfsSync(PATHS.journal);
  return { freeBytes: bavail * bsize, isOutOfInodes: ffree < Math.min(RESERVED_INODES, files / 100) };
}

/** Bytes that may still be written. Zero or less means that the disk is at its reserve. */
export function roomAboveReserve(walls: StorageWalls, disk = lookAtDisk()): number {
  return disk.isOutOfInodes ? 0 : disk.freeBytes - storageBounds(walls).reserveBytes;
}
