// An engine runs as if on a machine of its own: a network namespace, and a mount namespace in which /usr and /etc are
// those of the engine's Debian release. All other paths are this machine's, so the engine can mount the lab's folders.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { daemonEndpoint } from "../../src/engine/private/daemon.ts";
import { shortHash } from "../../src/lib/short-hash.ts";
import { ADDRESSES } from "../addresses.ts";
import { CACHE, CHECKOUT, type Machine } from "../layout.ts";
import { remove, system } from "../programs.ts";
import { backgroundProcess } from "../setup/background.ts";
import { withLock } from "../setup/lock.ts";
import { within } from "../setup/network.ts";
import { ENGINES, type EngineName } from "./catalog.ts";

/** It is in files of the engine's machine, and must be in none of a box's. */
export const OWNERS_SECRET = "made-up-secret-of-the-machine";
export const SYSTEMS = join(CACHE, "systems");
const COMMON_PACKAGES = ["iptables", "iproute2", "ca-certificates", "mount"];
/** mmdebstrap does not read apt's settings, and a machine behind a proxy or on a frozen mirror needs these. */
const APT_SETTINGS = ["Acquire::http::Proxy", "Acquire::Check-Valid-Until"];

/** The folder with the Debian system that the engine is installed in. */
export function systemFolder(engine: EngineName): string {
  const { suite, packages } = ENGINES[engine];
  return join(SYSTEMS, `${engine}-${shortHash(suite, ...packages, ...COMMON_PACKAGES)}`);
}

async function installSystem(engine: EngineName): Promise<void> {
  const [folder, { suite, packages }] = [systemFolder(engine), ENGINES[engine]];
  if (existsSync(folder)) return;
  await withLock(`the system of ${engine}`, async () => {
    if (existsSync(folder)) return;
    console.error(`Installing the engine "${engine}" from Debian ${suite}`);
    const draft = `${folder}.new`;
    remove(draft);
    mkdirSync(SYSTEMS, { recursive: true });
    const settings = system("apt-config", ["dump", "--no-empty", ...APT_SETTINGS]);
    const include = `--include=${[...packages, ...COMMON_PACKAGES].join()}`;
    system("mmdebstrap", ["--quiet", "--variant=essential", `--aptopt=${settings}`, include, suite, draft]);
    renameSync(draft, folder);
  });
}

export const socketOf = (machine: Machine) => new URL(daemonEndpoint(machine.folder).host).pathname;

/** It does nothing but keep the mount namespace alive. */
const holder = (machine: Machine) => backgroundProcess(machine.folder, "machine");

export const isMachineUp = (machine: Machine) => holder(machine).pid() !== undefined;

export async function startMachine(machine: Machine): Promise<void> {
  await installSystem(machine.engine);
  const [resolver, sockets] = [join(machine.folder, "resolv.conf"), dirname(socketOf(machine))];
  for (const folder of [machine.folder, sockets]) mkdirSync(folder, { recursive: true });
  writeFileSync(resolver, `nameserver ${machine.nameserver}\n`);
  // What an owner's machine has, and Podman can copy into a container.
  const etc = join(systemFolder(machine.engine), "etc");
  mkdirSync(join(etc, "containers"), { recursive: true });
  writeFileSync(join(etc, "hosts"), `127.0.0.1 localhost\n${ADDRESSES.nas} ${OWNERS_SECRET}\n`);
  writeFileSync(join(etc, "containers", "mounts.conf"), "/etc/subscription:/run/secrets\n");
  mkdirSync(join(etc, "subscription"), { recursive: true });
  writeFileSync(join(etc, "subscription", "key"), OWNERS_SECRET);
  const script = [join(CHECKOUT, "lab", "engines", "machine.sh"), systemFolder(machine.engine), resolver, sockets];
  await holder(machine).start(
    [...within(machine.namespace), "unshare", "--mount", "sh", ...script, machine.caFile ?? ""],
    {
      isReady: () => readFileSync(holder(machine).log, "utf8").includes("ready"),
    },
  );
}

/** Once its engine has stopped too, its mounts and /run are gone, as after a reboot. */
export async function stopMachine(machine: Machine): Promise<void> {
  await holder(machine).stop();
  remove(dirname(socketOf(machine)));
}

/** Put before a command to run it on the machine. */
export function onMachine(machine: Machine): string[] {
  return ["nsenter", `--target=${holder(machine).pid()}`, "--mount", "--net"];
}
