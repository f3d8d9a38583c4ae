import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Lab } from "../layout.ts";
import { backgroundProcess } from "./background.ts";
import { within } from "./network.ts";

/** The bundle, which plays the hosts too. */
const PROGRAM = fileURLToPath(import.meta.url);

const hostsProcess = (lab: Lab) => backgroundProcess(lab.folder, "hosts");
const programHash = () => createHash("sha256").update(readFileSync(PROGRAM)).digest("hex");

/** The process's last argument is the hash of the code that it runs. */
export function areHostsCurrent(lab: Lab): boolean {
  const pid = hostsProcess(lab).pid();
  const isCurrent = pid !== undefined && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(programHash());
  return isCurrent && existsSync(lab.controlSocket);
}

export async function stopHosts(lab: Lab): Promise<void> {
  await hostsProcess(lab).stop();
  rmSync(lab.controlSocket, { force: true });
}

export async function restartHosts(lab: Lab): Promise<void> {
  await stopHosts(lab);
  const command = [...within(lab.namespaces.hosts), process.execPath, PROGRAM, "hosts", lab.folder, programHash()];
  await hostsProcess(lab).start(command, {
    env: { HOME: process.env.HOME, WALLEDBOX_LAB: lab.name },
    isReady: () => existsSync(lab.controlSocket),
  });
}
