import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { stopCluster } from "../cluster/index.ts";
import { findChangedSysctls } from "../cluster/sysctls.ts";
import { SYSTEMS } from "../engines/machine.ts";
import { CACHE, type Lab, RUNNING } from "../layout.ts";
import { remove } from "../programs.ts";
import { BUILDERS } from "./builder.ts";
import { emptyEngine, isEngineRunning, startEngine, stopEngine } from "./engine.ts";
import { stopHosts } from "./hosts-process.ts";
import { DOWNLOADS, removeOldImages } from "./images.ts";
import { endLeftovers } from "./leftovers.ts";
import { isWired, unwire, wire } from "./network.ts";

/** Makes the network anew unless it is whole. What ran in the old one could not reach the new one, so it ends. */
export async function ensureNetwork(lab: Lab): Promise<void> {
  if (isWired(lab)) return;
  mkdirSync(lab.folder, { recursive: true, mode: 0o700 });
  await stopEngine(lab.machine);
  await stopHosts(lab);
  unwire(lab);
  wire(lab);
}

export async function down(lab: Lab): Promise<void> {
  const { machine } = lab;
  const wasUp = existsSync(lab.folder) || isEngineRunning(machine);
  if (lab.cluster) await stopCluster(lab.cluster);
  if (wasUp && existsSync(machine.folder)) {
    // Containers outlive an engine that crashed, and only that engine can end them.
    await ensureNetwork(lab);
    await startEngine(machine);
    await emptyEngine(machine);
    removeOldImages(machine);
    await stopEngine(machine);
  }
  await endLeftovers(machine);
  await stopHosts(lab);
  unwire(lab);
  const changedSysctls = lab.cluster && findChangedSysctls(lab.cluster);
  remove(lab.folder);
  if (changedSysctls) throw changedSysctls;
}

/** Removes this lab's images and, unless another lab is up, the engines, builders and downloads that all share. */
export async function purge(lab: Lab): Promise<void> {
  remove(lab.machine.folder);
  const others = existsSync(RUNNING) ? readdirSync(RUNNING) : [];
  if (others.length > 0) console.error(`The shared cache stays, for the labs still up: ${others.join(", ")}`);
  else remove(BUILDERS, SYSTEMS, DOWNLOADS, join(CACHE, "engines"));
}
