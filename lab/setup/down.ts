import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { daemonPid, stopDaemon } from "../../src/engine/private/daemon.ts";
import { CACHE, type Lab, RUNNING } from "../layout.ts";
import { emptyEngine, remove, retireEngine, startEngine } from "./engine.ts";
import { stopHosts } from "./hosts-process.ts";
import { BUILDER, BUILDER_LOCK, DOWNLOADS, removeOldImages } from "./images.ts";
import { withLock } from "./lock.ts";
import { isWired, unwire, wire } from "./network.ts";

/** Makes the network anew unless it is whole. What ran in the old one could not reach the new one, so it ends. */
export async function ensureNetwork(lab: Lab): Promise<void> {
  if (isWired(lab)) return;
  mkdirSync(lab.folder, { recursive: true, mode: 0o700 });
  await stopDaemon(lab.engineFolder);
  await stopHosts(lab);
  unwire(lab);
  wire(lab);
}

export async function down(lab: Lab): Promise<void> {
  const wasUp = existsSync(lab.folder) || daemonPid(lab.engineFolder) !== undefined;
  if (wasUp && existsSync(lab.engineFolder)) {
    // Containers outlive an engine that crashed, and only that engine can end them.
    await ensureNetwork(lab);
    await startEngine(lab);
    await emptyEngine(lab);
    removeOldImages(lab);
    await retireEngine(lab.engineFolder);
  }
  await stopHosts(lab);
  unwire(lab);
  remove(lab.folder);
}

/** Removes this lab's images and, unless another lab is up, the builder and the downloads that all share. */
export async function purge(lab: Lab): Promise<void> {
  remove(lab.engineFolder);
  await withLock(BUILDER_LOCK, async () => {
    const others = existsSync(RUNNING) ? readdirSync(RUNNING) : [];
    if (others.length > 0) return console.error(`The shared cache stays, for the labs still up: ${others.join(", ")}`);
    await retireEngine(BUILDER);
    remove(BUILDER, DOWNLOADS, join(CACHE, "engines"));
  });
}
