import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { runProgram } from "../../lib/program.ts";
import { waitUntil } from "../../lib/wait.ts";
import { connectApi } from "../api.ts";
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

function engineId(folder: string): string {
  return createHash("sha256").update(resolve(folder)).digest("hex").slice(0, 12);
}

/** Sockets live apart from the data, because a socket's path may not pass 108 bytes. */
function runtimeFolder(folder: string): string {
  return `/run/walledbox/${engineId(folder)}`;
}

export function daemonEndpoint(folder: string): Endpoint {
  return { host: `unix://${runtimeFolder(folder)}/docker.sock` };
}

export function isDaemonSetUp(folder: string): boolean {
  return existsSync(join(folder, "daemon.json"));
}

const readIfAny = (path: string) => orElse(() => readFileSync(path, "utf8"), "");

/** Empty for a process that has ended, even one that is still listed as a zombie. */
const readCommandLine = (pid: number) => readIfAny(`/proc/${pid}/cmdline`);

/** The process that a pid file in the run folder names, if it is alive and really is this engine's. */
function livePid(folder: string, file: string): number | undefined {
  const pid = Number(readIfAny(join(runtimeFolder(folder), file)));
  return readCommandLine(pid).includes(`${runtimeFolder(folder)}/`) ? pid : undefined;
}

export function daemonPid(folder: string): number | undefined {
  return livePid(folder, "docker.pid");
}

/** An engine that is told to have no bridge removes the one that it finds. */
function hasDockerBridge(): boolean {
  return /^\s*docker0:/m.test(readFileSync("/proc/self/net/dev", "utf8"));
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
    if (args === LEAVE_NETWORK_ALONE && wrapper.length === 0 && hasDockerBridge()) {
      const cause = "Another Docker has its bridge, docker0, on this machine, and a private engine would delete it.";
      throw new Failure(cause, { next: "Use that Docker: start it, or point DOCKER_HOST at it." });
    }
    const run = runtimeFolder(folder);
    for (const path of [folder, run]) mkdirSync(path, { recursive: true, mode: 0o700 });
    // After a crash the engine would take these for processes that still run, and wait for them.
    for (const file of ["docker.pid", "containerd/containerd.pid"]) {
      if (livePid(folder, file) === undefined) rmSync(join(run, file), { force: true });
    }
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
      `--containerd-namespace=walledbox-${engineId(folder)}`,
      `--containerd-plugins-namespace=walledbox-plugins-${engineId(folder)}`,
      // A relative name keeps containers beneath the caller's own cgroup and its limits.
      "--exec-opt=native.cgroupdriver=cgroupfs",
      `--cgroup-parent=${existsSync("/sys/fs/cgroup/cgroup.controllers") ? "/" : ""}walledbox-${engineId(folder)}`,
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

  const outcome = async () => (hasEnded ? "ended" : connectApi(daemonEndpoint(folder)).catch(() => undefined));
  const answer = await waitUntil(outcome, { withinMs: START_WITHIN_MS, everyMs: 100 });
  if (answer && answer !== "ended") return daemonEndpoint(folder);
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
  // The engine removes its pid file before it is done, so watch the process itself.
  if (await waitUntil(() => readCommandLine(pid) === "", { withinMs: STOP_WITHIN_MS, everyMs: 50 })) {
    // The engine leaves the host's network namespace mounted, if a container ever used it.
    await runProgram("umount", [join(runtimeFolder(folder), "netns", "default")]).catch(() => {});
    return true;
  }
  throw new Failure(`The private engine (process ${pid}) did not stop within a minute.`, {
    next: `See ${join(folder, "engine.log")}, and try again.`,
  });
}
