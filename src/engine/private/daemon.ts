import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../messages/failure.ts";
import { connectEngine } from "../client.ts";
import type { Endpoint } from "../endpoint.ts";

export const SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin";
const LEAVE_NETWORK_ALONE = [
  "--iptables=false",
  "--ip6tables=false",
  "--ip-forward=false",
  "--ip-masq=false",
  "--bridge=none",
];
const START_WITHIN_MS = 60_000;
const STOP_WITHIN_MS = 60_000;

function idOf(folder: string): string {
  return createHash("sha256").update(resolve(folder)).digest("hex").slice(0, 12);
}

/** Sockets live apart from the data, because a socket's path may not pass 108 bytes. */
function runFolderOf(folder: string): string {
  return `/run/walledbox/${idOf(folder)}`;
}

export function daemonEndpoint(folder: string): Endpoint {
  return { host: `unix://${runFolderOf(folder)}/docker.sock` };
}

export function isDaemonSetUp(folder: string): boolean {
  return existsSync(join(folder, "daemon.json"));
}

/** The engine's process id, if that process is alive and really is this folder's engine. */
export function daemonPid(folder: string): number | undefined {
  const pidFile = join(runFolderOf(folder), "docker.pid");
  try {
    const pid = Number(readFileSync(pidFile, "utf8"));
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(`--pidfile=${pidFile}`) ? pid : undefined;
  } catch {
    return undefined;
  }
}

type DaemonOptions = {
  /** Holds the engine's data, config and log. */
  folder: string;
  /** A command to run the engine under, such as `nsenter`. */
  wrapper?: string[];
  /** Network flags. By default the engine has no bridge and changes no firewall rule. */
  args?: string[];
};

/** Starts a Docker engine of walledbox's own, unless it runs already, and waits until it answers. */
export async function startDaemon({
  folder,
  wrapper = [],
  args = LEAVE_NETWORK_ALONE,
}: DaemonOptions): Promise<Endpoint> {
  const log = join(folder, "engine.log");
  let hasEnded = false;
  if (daemonPid(folder) === undefined) {
    const run = runFolderOf(folder);
    for (const path of [folder, run]) mkdirSync(path, { recursive: true, mode: 0o700 });
    rmSync(join(run, "docker.pid"), { force: true });
    const config = join(folder, "daemon.json");
    // Docker 20.10 otherwise writes its key under /etc/docker; later versions ignore or lack the setting.
    writeFileSync(config, `${JSON.stringify({ "deprecated-key-path": join(resolve(folder), "key.json") })}\n`);
    const [command = "dockerd", ...words] = [
      ...wrapper,
      "dockerd",
      `--config-file=${config}`,
      `--data-root=${resolve(folder, "data")}`,
      `--exec-root=${run}`,
      `--pidfile=${run}/docker.pid`,
      `--host=${daemonEndpoint(folder).host}`,
      `--containerd-namespace=walledbox-${idOf(folder)}`,
      `--containerd-plugins-namespace=walledbox-plugins-${idOf(folder)}`,
      // A relative name keeps containers beneath the caller's own cgroup and its limits.
      "--exec-opt=native.cgroupdriver=cgroupfs",
      `--cgroup-parent=${existsSync("/sys/fs/cgroup/cgroup.controllers") ? "/" : ""}walledbox-${idOf(folder)}`,
      "--log-level=warn",
      ...args,
    ];
    const output = openSync(log, "w");
    const child = spawn(command, words, {
      cwd: "/",
      env: { PATH: SYSTEM_PATH },
      detached: true,
      stdio: ["ignore", output, output],
    });
    closeSync(output);
    const end = () => {
      hasEnded = true;
    };
    child.on("exit", end).on("error", end).unref();
  }

  for (const deadline = Date.now() + START_WITHIN_MS; Date.now() < deadline && !hasEnded; await sleep(100)) {
    if (await connectEngine(daemonEndpoint(folder)).catch(() => undefined)) return daemonEndpoint(folder);
  }
  throw new Failure("walledbox's private engine did not start.", {
    output: readFileSync(log, "utf8").slice(-4000),
    next: `Its whole log is ${log}. Or install Docker, which walledbox then uses instead.`,
  });
}

/** Ends the engine and, with it, its containers. Resolves to whether it was running. */
export async function stopDaemon(folder: string): Promise<boolean> {
  const pid = daemonPid(folder);
  if (pid === undefined) return false;
  process.kill(pid, "SIGTERM");
  // The engine removes its pid file before it is done, so watch the process itself. A zombie has no command line.
  const isAlive = () => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`).length > 0;
    } catch {
      return false;
    }
  };
  for (const deadline = Date.now() + STOP_WITHIN_MS; Date.now() < deadline; await sleep(50)) {
    if (!isAlive()) return true;
  }
  throw new Failure(`The private engine (process ${pid}) did not stop within a minute.`, {
    next: `See ${join(folder, "engine.log")}, and try again.`,
  });
}
