import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../lib/program.ts";
import { SYSTEM_PATH } from "./daemon.ts";

export const ENGINE_PACKAGES = ["docker.io", "iptables", "iproute2"];
export const BOOTSTRAP_PACKAGES = ["mmdebstrap", "debian-archive-keyring"];
const ENGINE_UNITS = ["docker.service", "docker.socket", "containerd.service"];

type Progress = { onOutput?: (text: string) => void; signal?: AbortSignal };

export function hasSystemProgram(name: string): boolean {
  return SYSTEM_PATH.split(":").some((folder) => existsSync(join(folder, name)));
}

/** Whether this is Debian or Ubuntu, and we are root. */
export function canInstallPackages(): boolean {
  if (process.getuid?.() !== 0 || !existsSync("/etc/os-release") || !hasSystemProgram("apt-get")) return false;
  return /^ID(_LIKE)?=.*\b(debian|ubuntu)\b/m.test(readFileSync("/etc/os-release", "utf8"));
}

async function isInstalled(name: string): Promise<boolean> {
  const status = await runProgram("dpkg-query", ["--status", name]).catch(() => "");
  return /^Status: .* installed$/m.test(status.toString());
}

/**
 * Installs those of `names` that are missing. Debian's Docker service would rewrite the firewall when it starts,
 * so a new one is kept from starting, now and at boot.
 */
export async function installDebianPackages(names: string[], progress: Progress = {}): Promise<void> {
  const installed = await Promise.all(names.map(isInstalled));
  const missing = names.filter((_, index) => !installed[index]);
  if (missing.length === 0) return;

  // RUNLEVEL=1 keeps services from starting where there is no systemd.
  const env = { ...process.env, PATH: SYSTEM_PATH, DEBIAN_FRONTEND: "noninteractive", RUNLEVEL: "1" };
  // No signal reaches apt: an interrupted dpkg leaves the machine's packages half configured.
  const apt = (...args: string[]) =>
    runProgram("apt-get", ["-o", "DPkg::Lock::Timeout=120", "-y", ...args], {
      env,
      onOutput: progress.onOutput,
      next: `Make \`apt-get install ${missing.join(" ")}\` work, then try again.`,
    });
  const isNewUnit = (unit: string) => !existsSync(`/lib/systemd/system/${unit}`);
  const units = missing.includes("docker.io") && hasSystemProgram("systemctl") ? ENGINE_UNITS.filter(isNewUnit) : [];
  const systemctl = async (...args: string[]) => {
    if (units.length > 0) await runProgram("systemctl", [...args, ...units], { env });
  };

  // One unreachable source fails the update, though the others may hold all that is needed.
  await apt("update").catch(() => {});
  progress.signal?.throwIfAborted();
  // Masking makes this folder, by which every program, systemctl too, believes that systemd is running.
  const isSystemdRunning = existsSync("/run/systemd/system");
  if (isSystemdRunning) await systemctl("mask", "--runtime");
  try {
    await apt("install", "--no-install-recommends", "--no-remove", ...missing);
  } finally {
    if (isSystemdRunning) await systemctl("unmask", "--runtime");
  }
  await systemctl("disable");
}
