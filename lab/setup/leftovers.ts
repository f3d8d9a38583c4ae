// An engine can lose track of what it started, as it does of a shim and a sandbox when a runtime fails halfway.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { orElse } from "../../src/lib/or-else.ts";
import { socketOf } from "../engines/machine.ts";
import type { Machine } from "../layout.ts";
import { system } from "../programs.ts";
import { waitFor } from "../support/wait.ts";
import { readProcess } from "./background.ts";
import { listCgroupProcesses, removeCgroups, thawCgroups } from "./cgroups.ts";
import { namespacePath } from "./network.ts";

/** The engine names its containers' parent cgroup as it does the folder of its socket. */
const cgroupOf = (machine: Machine) => `walledbox-${basename(dirname(socketOf(machine)))}`;

function listInNetwork({ namespace }: Machine): number[] {
  if (!existsSync(namespacePath(namespace))) return [];
  return system("ip", ["netns", "pids", namespace]).split("\n").filter(Boolean).map(Number);
}

function withDescendants(pids: number[]): number[] {
  const all = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = new Map(all.map((pid) => [pid, readProcess(pid)?.parent]));
  const found = new Set(pids);
  for (const pid of found) for (const [child, parent] of parents) if (parent === pid) found.add(child);
  return [...found];
}

/** Ends what a stopped engine left: all that is in its network or its containers' cgroups, and their children. */
export async function endLeftovers(machine: Machine): Promise<void> {
  const cgroup = cgroupOf(machine);
  const areGone = () => {
    const left = withDescendants([...listInNetwork(machine), ...listCgroupProcesses(cgroup)]);
    for (const pid of left) orElse(() => process.kill(pid, "SIGKILL"), false);
    thawCgroups(cgroup);
    return left.length === 0;
  };
  await waitFor("the processes that the engine left to end", areGone, 60_000);
  await removeCgroups(cgroup);
}
