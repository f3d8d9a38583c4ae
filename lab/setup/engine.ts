import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { daemonEndpoint, startDaemon, stopDaemon } from "../../src/engine/private/daemon.ts";
import type { Lab } from "../layout.ts";
import { system } from "../programs.ts";
import { waitFor } from "../support/wait.ts";
import { ENGINE_FLAGS, within } from "./network.ts";

/** Runs the engine's own client, and gives the lines that it printed. */
export function dockerAt(host: string, ...args: string[]): string[] {
  return system("docker", [`--host=${host}`, ...args])
    .split("\n")
    .filter(Boolean);
}

export async function startEngine(lab: Lab): Promise<void> {
  await startDaemon({ folder: lab.engineFolder, wrapper: within(lab.namespaces.engine), args: ENGINE_FLAGS });
}

/** Never follows a mount into another file system. */
export function remove(...paths: string[]): void {
  system("rm", ["-rf", "--one-file-system", ...paths]);
}

/** Stops an engine that has no containers, and clears the mounts and sockets that Docker leaves behind. */
export async function retireEngine(folder: string): Promise<void> {
  await stopDaemon(folder);
  const runFolder = dirname(new URL(daemonEndpoint(folder).host).pathname);
  const mounts = readFileSync("/proc/self/mounts", "utf8").split("\n");
  for (const point of mounts.map((line) => line.split(" ")[1] ?? "").reverse()) {
    if (point.startsWith(`${folder}/`) || point.startsWith(`${runFolder}/`)) system("umount", ["--lazy", point]);
  }
  remove(runFolder);
}

/** Removes every container, volume and added network. Images stay, for the next `up`. */
export async function emptyEngine(lab: Lab): Promise<void> {
  const docker = (...args: string[]) => dockerAt(lab.variables.DOCKER_HOST, ...args);
  // A warden may start a container while the others are being removed.
  await waitFor("the lab's containers to be removed", () => {
    const containers = docker("ps", "--all", "--quiet");
    if (containers.length > 0) docker("rm", "--force", ...containers);
    return containers.length === 0;
  });
  const volumes = docker("volume", "ls", "--quiet");
  if (volumes.length > 0) docker("volume", "rm", ...volumes);
  docker("network", "prune", "--force");
}
