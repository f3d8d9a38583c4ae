import { shortHash } from "../lib/short-hash.ts";
import type { Installed } from "../policy/installed.ts";
import type { Caps } from "../policy/limits.ts";
import { isTrusted } from "../policy/profile.ts";
import { type ContainerSpec, environmentOf, type Limits, type Mount, readOnly } from "./container-spec.ts";
import { LABELS, labelsOf, PROGRAMS_VOLUME, partName } from "./names.ts";
import { BOX_ADDRESS, GATE_ADDRESS, PATHS } from "./paths.ts";
import { SECCOMP_OPTION } from "./seccomp.ts";
import { mountsOf } from "./volumes.ts";

// The engine's default set, less NET_RAW, MKNOD and SYS_CHROOT.
const CAPABILITIES = [
  "AUDIT_WRITE",
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "NET_BIND_SERVICE",
  "SETFCAP",
  "SETGID",
  "SETPCAP",
  "SETUID",
];

const HOSTNAME = "box";
// For ::1, and so that attempts over IPv6 reach the door's rules and are counted.
const IPV6_ON = Object.fromEntries(["all", "default", "lo"].map((link) => [`net.ipv6.conf.${link}.disable_ipv6`, "0"]));

export function limitsOf(caps: Caps): Limits {
  return {
    NanoCpus: Math.round(caps.cpus * 1e9),
    Memory: caps.memoryBytes,
    MemorySwap: caps.memoryBytes,
    PidsLimit: caps.processes,
  };
}

/** `socketPath` is the engine's own, on the engine's machine. */
type Host = { hasIpv6: boolean; env: Record<string, string>; socketPath?: string };

export const boxImageOf = (installed: Installed) => installed.boxImage ?? installed.image;

function asTrusted(spec: ContainerSpec, { gateNetwork }: Installed, { socketPath = "" }: Host): ContainerSpec {
  const { Dns, DnsSearch, DnsOptions, ExtraHosts, Sysctls, ...kept } = spec.HostConfig;
  const socket: Mount = { Type: "bind", Source: socketPath, Target: "/run/docker.sock", ReadOnly: false };
  return {
    ...spec,

    HostConfig: { ...kept, NetworkMode: gateNetwork, Mounts: [...kept.Mounts, socket] },
  };
}

/** Caps are changed in place, each command gets its variables anew, and only `rebuild` changes the image. */
export function boxSpec(installed: Installed, host: Host): ContainerSpec {
  const walled = bareSpec(installed, host);
  const spec = isTrusted(installed.walls) ? asTrusted(walled, installed, host) : walled;
  const { NanoCpus, Memory, MemorySwap, PidsLimit, ...fixed } = spec.HostConfig;
  const shape = shortHash(
    JSON.stringify([spec.Cmd, spec.User, spec.Hostname, spec.WorkingDir, fixed, installed.project.env]),
  );
  return { ...spec, Labels: { ...spec.Labels, [LABELS.shape]: shape } };
}

function bareSpec(installed: Installed, host: Host): ContainerSpec {
  const { name } = installed;
  return {
    name: partName(name, "box"),
    Image: boxImageOf(installed),
    Cmd: [`${PATHS.node}/bin/catatonit`, "-P"],
    // An image that was put back from a snapshot has no variables of its own.
    Env: environmentOf({ LANG: "C.UTF-8", ...installed.project.env, ...host.env }),
    User: "0:0",
    // Always set, or the image's own label would show through.
    Labels: { ...labelsOf("box", name), [LABELS.profile]: installed.walls.profile },
    Hostname: HOSTNAME,
    WorkingDir: PATHS.workspace,
    HostConfig: {
      ...limitsOf(installed.caps),
      NetworkMode: "none",
      Dns: [GATE_ADDRESS],
      // Left unset, both would be copied from the owner's machine.
      DnsSearch: ["."],
      DnsOptions: ["ndots:1"],
      ExtraHosts: [`${HOSTNAME}:${BOX_ADDRESS}`],
      Sysctls: host.hasIpv6 ? IPV6_ON : {},
      Mounts: [
        readOnly(PROGRAMS_VOLUME, PATHS.programs),
        ...mountsOf(name, {
          readOnly: ["setup", "managed", "log", "box-gate", "mirror", "snapshots"],
          writable: ["workspace", "root", "home", "srv", "var", "tmp"],
        }),
      ],
      Tmpfs: { "/run": "exec,mode=755", "/run/lock": "mode=1777" },
      // Browsers and databases need more than the default 64 MiB. What is used counts against the memory cap.
      ShmSize: 1024 ** 3,
      IpcMode: "private",
      CapDrop: ["ALL"],
      CapAdd: CAPABILITIES,
      // Not no-new-privileges: that breaks sudo and crontab, and the agent is root already.
      SecurityOpt: [SECCOMP_OPTION],
      ReadonlyRootfs: false,
      RestartPolicy: { Name: "no" },
      // Anything in the box can write to the init's output.
      LogConfig: { Type: "none", Config: {} },
    },
  };
}
