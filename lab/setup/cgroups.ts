// An engine's containers, the control plane and each node have a cgroup of one name in every hierarchy.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { system } from "../programs.ts";
import { waitFor } from "../support/wait.ts";

const ROOT = "/sys/fs/cgroup";
/** A node is dozens of processes, and by default would get the share of one. */
const CPU_SHARES = "4096";

/** Beneath the caller's own, so that its limits hold. Version 2 allows that only where no process is. */
function findParents(): string[] {
  if (existsSync(join(ROOT, "cgroup.controllers"))) return [ROOT];
  const lines = readFileSync("/proc/self/cgroup", "utf8").matchAll(/^\d+:(?:name=)?([^:\n]+):(.*)$/gm);
  return [...lines].map(([, hierarchy = "", path = ""]) => join(ROOT, hierarchy, path));
}

export function makeCgroups(name: string): string[] {
  const cgroups = findParents().map((parent) => join(parent, name));
  for (const cgroup of cgroups) {
    mkdirSync(cgroup, { recursive: true });
    if (existsSync(join(cgroup, "cpu.shares"))) writeFileSync(join(cgroup, "cpu.shares"), CPU_SHARES);
    if (!existsSync(join(cgroup, "cpuset.mem_exclusive"))) continue;
    for (const file of ["cpuset.cpus", "cpuset.mems"]) {
      writeFileSync(join(cgroup, file), readFileSync(join(cgroup, "..", file)));
    }
  }
  return cgroups;
}

function find(...args: string[]): string[] {
  return system("find", args).split("\n").filter(Boolean);
}

/** The cgroups of this name, wherever an earlier caller made them. */
const findCgroups = (name: string) => find(ROOT, "-ignore_readdir_race", "-type", "d", "-name", name, "-prune");

const findFiles = (name: string, file: string) => findCgroups(name).flatMap((cgroup) => find(cgroup, "-name", file));

/** The processes in the cgroups of this name, and in those beneath them. */
export function listCgroupProcesses(name: string): number[] {
  const pids = findFiles(name, "cgroup.procs").flatMap((file) => readFileSync(file, "utf8").split("\n").map(Number));
  return pids.filter((pid) => pid > 1);
}

/** In version 1, a paused container's processes cannot die. */
export function thawCgroups(name: string): void {
  for (const file of findFiles(name, "freezer.state")) writeFileSync(file, "THAWED");
}

/** The kernel removes only an empty cgroup, so this also proves that every process has ended. */
export async function removeCgroups(name: string): Promise<void> {
  const areGone = () => {
    thawCgroups(name);
    for (const cgroup of findCgroups(name)) find(cgroup, "-depth", "-type", "d", "-delete");
    return true;
  };
  await waitFor(`the processes in the cgroup ${name} to end`, areGone, 120_000);
}
