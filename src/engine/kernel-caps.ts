// Reads a container's caps from the kernel's cgroup files. An engine may accept a cap, report it, and not apply it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { orElse } from "../lib/or-else.ts";
import { CAP_KEYS, type CapKey, type Caps } from "../policy/limits.ts";

export const CAP_FIELDS = { cpus: "cpus", memory: "memoryBytes", processes: "processes" } as const;

/** The cgroup v1 hierarchies that hold caps. Version 2 has one tree, at the top. */
const V1_CONTROLLERS = ["cpu", "memory", "pids"];

/** Engines name a container's cgroup after its id, as in docker-ID.scope. crun adds a `container` below it. */
function findCgroups(folder: string, id: string): string[] {
  const children = orElse(() => readdirSync(folder, { withFileTypes: true }), []).filter((each) => each.isDirectory());
  return children.flatMap(({ name }) =>
    name.includes(id) ? [join(folder, name), join(folder, name, "container")] : findCgroups(join(folder, name), id),
  );
}

/** The caps that the kernel holds a running container to. Infinity is no cap. `root` is the host's /sys/fs/cgroup. */
export function readKernelCaps(root: string, id: string): Caps {
  // A cgroup can vanish while it is read, and each has only the files of its own controllers.
  const read = (folder: string, file: string) => orElse(() => readFileSync(join(folder, file), "utf8"), "").trim();
  const trees = read(root, "cgroup.controllers") ? [root] : V1_CONTROLLERS.map((name) => join(root, name));
  const cgroups = trees.flatMap((tree) => findCgroups(tree, id));
  // "max", -1 and a missing file all mean no cap.
  const lowest = (valueIn: (cgroup: string) => number) => Math.min(...cgroups.map(valueIn).filter((cap) => cap > 0));
  return {
    cpus: lowest((cgroup) => {
      const text =
        read(cgroup, "cpu.max") || `${read(cgroup, "cpu.cfs_quota_us")} ${read(cgroup, "cpu.cfs_period_us")}`;
      const [quota, period] = text.split(" ");
      return Number(quota) / Number(period);
    }),
    memoryBytes: lowest((cgroup) => Number(read(cgroup, "memory.max") || read(cgroup, "memory.limit_in_bytes"))),
    processes: lowest((cgroup) => Number(read(cgroup, "pids.max"))),
  };
}

/** The caps that were asked for and that the kernel lacks. In `wanted`, 0 is a cap that the owner waived. */
export function findMissingCaps(wanted: Caps, kernel: Caps): CapKey[] {
  // systemd rounds CPU time up to a hundredth of a core.
  return CAP_KEYS.filter(
    (cap) => wanted[CAP_FIELDS[cap]] > 0 && kernel[CAP_FIELDS[cap]] > wanted[CAP_FIELDS[cap]] + 0.01,
  );
}
