import { expect, test } from "vitest";
import { fullestDisk } from "./disk.ts";

const roomy = { bavail: 1_000_000, bsize: 4096, files: 1_000_000, ffree: 900_000 };

test("where volumes and images are on different disks, the fuller one counts", () => {
  expect(fullestDisk([roomy, roomy])).toEqual({ freeBytes: 4_096_000_000, isOutOfInodes: false });
  expect(fullestDisk([roomy, { ...roomy, bavail: 10, bsize: 512 }]).freeBytes).toBe(5120);
  expect(fullestDisk([roomy, { ...roomy, ffree: 5 }]).isOutOfInodes).toBe(true);
});
