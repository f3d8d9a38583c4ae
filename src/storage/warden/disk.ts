import { statfsSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { type StorageWalls, storageBounds } from "../settings.ts";

/** A disk with no inodes left is as full as one with no blocks. */
const RESERVED_INODES = 10_000;

export type Disk = { freeBytes: number; isOutOfInodes: boolean };
type FileSystem = { bavail: number; bsize: number; files: number; ffree: number };

export function fullestDisk(fileSystems: FileSystem[]): Disk {
  return {
    freeBytes: Math.min(...fileSystems.map(({ bavail, bsize }) => bavail * bsize)),
    isOutOfInodes: fileSystems.some(({ files, ffree }) => ffree < Math.min(RESERVED_INODES, files / 100)),
  };
}

/**
 * The engine's disk, which shows growth at once, in deleted files too. Volumes and containers' own files can be on
 * different disks: with containerd's image store they are under /var/lib/docker and /var/lib/containerd.
 */
export function lookAtDisk(): Disk {
  return fullestDisk([PATHS.journal, "/"].map((path) => statfsSync(path)));
}

/** Bytes that may still be written. Zero or less means that the disk is at its reserve. */
export function roomAboveReserve(walls: StorageWalls, disk = lookAtDisk()): number {
  return disk.isOutOfInodes ? 0 : disk.freeBytes - storageBounds(walls).reserveBytes;
}
