import { ENGINES } from "../engines/catalog.ts";
import { docker } from "../engines/docker.ts";
import { isMachineUp, onMachine, socketOf, startMachine, stopMachine } from "../engines/machine.ts";
import { podman } from "../engines/podman.ts";
import { vm } from "../engines/vm.ts";
import type { Machine } from "../layout.ts";
import { system } from "../programs.ts";
import { waitFor } from "../support/wait.ts";

const runnerFor = (machine: Machine) => ({ docker, podman, vm })[ENGINES[machine.engine].runner];

export const isEngineRunning = (machine: Machine) => runnerFor(machine).isRunning(machine);

export async function startEngine(machine: Machine): Promise<void> {
  await startMachine(machine);
  await runnerFor(machine).start(machine);
}

/** Shuts the engine's machine down. */
export async function stopEngine(machine: Machine): Promise<void> {
  if (isMachineUp(machine)) await runnerFor(machine).stop(machine);
  await stopMachine(machine);
}

/** The Docker client of the engine's own release, pointed at the engine. */
export function dockerCommand(machine: Machine): string[] {
  return [...onMachine(machine), "docker", `--host=unix://${socketOf(machine)}`];
}

/** Runs that client, and gives the lines that it printed. */
export function runDocker(machine: Machine, ...args: string[]): string[] {
  const [program = "", ...words] = dockerCommand(machine);
  return system(program, [...words, ...args])
    .split("\n")
    .filter(Boolean);
}

/** Removes every container, volume and added network. Images stay, for the next `up`. */
export async function emptyEngine(machine: Machine): Promise<void> {
  const docker = (...args: string[]) => runDocker(machine, ...args);
  // A warden may start a container while the others are being removed.
  const isEmpty = () => {
    const containers = docker("ps", "--all", "--quiet");
    if (containers.length > 0) docker("rm", "--force", ...containers);
    return containers.length === 0;
  };
  await waitFor("the lab's containers to be removed", isEmpty, 300_000);
  const volumes = docker("volume", "ls", "--quiet");
  if (volumes.length > 0) docker("volume", "rm", ...volumes);
  docker("network", "prune", "--force");
}
