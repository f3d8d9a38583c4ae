import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { connectEngine } from "../../src/engine/client.ts";
import type { Machine } from "../layout.ts";
import { system } from "../programs.ts";
import { backgroundProcess } from "../setup/background.ts";
import { onMachine } from "./machine.ts";
import type { Runner } from "./runner.ts";

const SETTINGS = {
  // There is no systemd here, and crun refuses a machine that has both versions of cgroups.
  engine: { runtime: "runc", cgroup_manager: "cgroupfs", events_logger: "file" },
  // Podman's own defaults are above what a lab inside a sandbox may set.
  containers: { default_ulimits: ["nofile=16384:16384", "nproc=32768:32768"] },
};
/** The containers that podman-restart.service stops at shutdown and starts at boot. */
const RESTARTED = ["--all", "--filter=restart-policy=always"];

const service = (machine: Machine) => backgroundProcess(machine.folder, "engine");
const settingsFile = (machine: Machine) => join(machine.folder, "containers.conf");

function podmanCommand(machine: Machine, ...args: string[]): string[] {
  const podman = ["env", `CONTAINERS_CONF_OVERRIDE=${settingsFile(machine)}`, "podman"];
  return [...onMachine(machine), ...podman, `--root=${join(machine.folder, "data")}`, ...args];
}

function runPodman(machine: Machine, ...args: string[]): void {
  const [program = "", ...words] = podmanCommand(machine, ...args);
  system(program, words);
}

export const podman: Runner = {
  isRunning: (machine) => service(machine).pid() !== undefined,
  async start(machine) {
    if (podman.isRunning(machine)) return;
    writeFileSync(settingsFile(machine), stringify(SETTINGS));
    await service(machine).start(podmanCommand(machine, "system", "service", "--time=0", machine.host), {
      isReady: () => connectEngine({ host: machine.host }),
    });
    runPodman(machine, "start", ...RESTARTED);
  },
  async stop(machine) {
    writeFileSync(settingsFile(machine), stringify(SETTINGS));
    runPodman(machine, "stop", ...RESTARTED);
    await service(machine).stop();
    runPodman(machine, "unpause", "--all");
    runPodman(machine, "stop", "--all", "--time=1");
  },
};
