import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "../../src/messages/failure.ts";
import type { Lab } from "../layout.ts";
import { SYSTEM_PATH } from "../programs.ts";
import { waitFor } from "../support/wait.ts";
import { within } from "./network.ts";

/** The bundle, which plays the hosts too. */
const PROGRAM = fileURLToPath(import.meta.url);

const pidFile = (lab: Lab) => join(lab.folder, "hosts.pid");
const programHash = () => createHash("sha256").update(readFileSync(PROGRAM)).digest("hex");

/** The hosts' process, if the recorded id still belongs to it. Its last arguments are the lab and its code's hash. */
function findProcess(lab: Lab): { pid: number; hash?: string } | undefined {
  try {
    const pid = Number(readFileSync(pidFile(lab), "utf8"));
    const [role, folder, hash] = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(-4);
    return role === "hosts" && folder === lab.folder ? { pid, hash } : undefined;
  } catch {
    return undefined;
  }
}

export function areHostsCurrent(lab: Lab): boolean {
  return findProcess(lab)?.hash === programHash() && existsSync(lab.controlSocket);
}

export async function stopHosts(lab: Lab): Promise<void> {
  const running = findProcess(lab);
  if (running) {
    process.kill(running.pid, "SIGKILL");
    await waitFor("the hosts to end", () => !findProcess(lab));
  }
  rmSync(lab.controlSocket, { force: true });
}

export async function restartHosts(lab: Lab): Promise<void> {
  await stopHosts(lab);
  const log = join(lab.folder, "hosts.log");
  const output = openSync(log, "a");
  const [nsenter, flag] = within(lab.namespaces.hosts);
  const child = spawn(nsenter, [flag, process.execPath, PROGRAM, "hosts", lab.folder, programHash()], {
    cwd: "/",
    env: { PATH: SYSTEM_PATH, HOME: process.env.HOME, WALLEDBOX_LAB: lab.name },
    detached: true,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  child.unref();
  writeFileSync(pidFile(lab), String(child.pid));
  await waitFor("the hosts to listen", () => child.exitCode !== null || existsSync(lab.controlSocket));
  if (child.exitCode !== null) {
    throw new Failure("The lab's hosts did not start.", { output: readFileSync(log, "utf8").slice(-4000) });
  }
}
