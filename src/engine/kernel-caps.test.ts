import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findMissingCaps, readKernelCaps } from "./kernel-caps.ts";

const ID = "ab".repeat(32);
const WANTED = { cpus: 1.5, memoryBytes: 2 ** 30, processes: 100 };
const V2 = { "cpu.max": "150000 100000", "memory.max": 2 ** 30, "pids.max": 100 };
const UNCAPPED = { "cpu.max": "max 100000", "memory.max": "max", "pids.max": "max" };
const version2 = (folders) => ({ ".": { "cgroup.controllers": "cpu memory pids" }, ...folders });
const version1 = (quota, memory, processes) => ({
  [`cpu/docker/${ID}`]: { "cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 100000 },
  [`memory/docker/${ID}`]: { "memory.limit_in_bytes": memory },
  [`pids/docker/${ID}`]: { "pids.max": processes },
});

function missingIn(folders, wanted = WANTED) {
  const root = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [folder, files] of Object.entries(folders)) {
    for (const [name, value] of Object.entries(files)) {
      mkdirSync(dirname(join(root, folder, name)), { recursive: true });
      writeFileSync(join(root, folder, name), `${value}\n`);
    }
  }
  return findMissingCaps(wanted, readKernelCaps(root, ID));
}

const ALL = ["cpus", "memory", "processes"];
const { "cpu.max": _, ...WITHOUT_CPU } = V2;

test.each([
  ["Docker on cgroup v1", version1(150000, 2 ** 30, 100), []],
  ["no caps on cgroup v1", version1(-1, "9223372036854771712", "max"), ALL],
  ["Docker under systemd", version2({ [`system.slice/docker-${ID}.scope`]: V2 }), []],
  [
    "Podman with crun",
    version2({
      [`machine.slice/libpod-conmon-${ID}.scope`]: UNCAPPED,
      [`machine.slice/libpod-${ID}.scope`]: UNCAPPED,
      [`machine.slice/libpod-${ID}.scope/container`]: V2,
    }),
    [],
  ],
  ["a CPU controller that is not delegated", version2({ [`user.slice/libpod-${ID}.scope`]: WITHOUT_CPU }), ["cpus"]],
  ["a cap that is higher than asked", version2({ [`docker/${ID}`]: { ...V2, "pids.max": 101 } }), ["processes"]],
  ["a container with no cgroup of its own", version2({ "docker/another": V2 }), ALL],
])("the caps that are missing with %s", (_name, folders, expected) => {
  expect(missingIn(folders)).toEqual(expected);
});

test("a waived cap is not missing", () => {
  expect(missingIn(version1(-1, 2 ** 30, "max"), { ...WANTED, cpus: 0 })).toEqual(["processes"]);
});
