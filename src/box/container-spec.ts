import { shortHash } from "../lib/short-hash.ts";
import { labelsOf, partName } from "./names.ts";
import { PATHS } from "./paths.ts";

export type Mount = { Type: "volume" | "bind"; Source: string; Target: string; ReadOnly: boolean };

/** A container's caps, in the words of the engine's API. 0 is no cap. */
export type Limits = { NanoCpus: number; Memory: number; MemorySwap: number; PidsLimit: number };

/** A container, in the words of the engine's API. */
export type ContainerSpec = {
  name: string;
  Image: string;
  Cmd: string[];
  Env: string[];
  User: string;
  Labels: Record<string, string>;
  Hostname?: string;
  WorkingDir?: string;
  ExposedPorts?: Record<string, object>;
  OpenStdin?: boolean;
  StdinOnce?: boolean;
  AttachStdin?: boolean;
  HostConfig: {
    NetworkMode: string;
    Mounts: Mount[];
    CapDrop: string[];
    CapAdd: string[];
    SecurityOpt: string[];
    ReadonlyRootfs: boolean;
    RestartPolicy: { Name: "no" | "unless-stopped" };
    LogConfig: { Type: string; Config: Record<string, string> };
    Memory: number;
    MemorySwap: number;
    PidsLimit: number;
    NanoCpus?: number;
    ShmSize?: number;
    IpcMode?: string;
    PidMode?: string;
    Tmpfs?: Record<string, string>;
    Sysctls?: Record<string, string>;
    Dns?: string[];
    DnsSearch?: string[];
    DnsOptions?: string[];
    ExtraHosts?: string[];
    AutoRemove?: boolean;
    PortBindings?: Record<string, { HostIp: string; HostPort: string }[]>;
  };
};

export function fingerprintOf(spec: ContainerSpec): string {
  return shortHash(JSON.stringify(spec));
}

export function readOnly(volume: string, path: string): Mount {
  return { Type: "volume", Source: volume, Target: path, ReadOnly: true };
}

export function writable(volume: string, path: string): Mount {
  return { Type: "volume", Source: volume, Target: path, ReadOnly: false };
}

export function environmentOf(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** The command that runs one of walledbox's roles from a folder of the programs volume. */
export function roleCommand(program: string, role: string, ...args: string[]): string[] {
  return ["node", `${PATHS.programs}/${program}/main.js`, role, ...args];
}

type Helper = {
  role: string;
  /** Left out for a job that belongs to no one box. */
  box?: string;
  image: string;
  command: string[];
  mounts: Mount[];
  network?: string;
  user?: string;
  capabilities?: string[];
  env?: Record<string, string>;
};

const HELPER_MEMORY_BYTES = 1024 ** 3;

/** A container beside the box. It starts with nothing: no network, no capability, no writable system. */
export function helperSpec(helper: Helper): ContainerSpec {
  return {
    name: helper.box === undefined ? `walledbox-${helper.role}` : partName(helper.box, helper.role),
    Image: helper.image,
    Cmd: helper.command,
    Env: environmentOf({ WALLEDBOX_ROLE: helper.role, ...helper.env }),
    User: helper.user ?? "0:0",
    Labels: labelsOf(helper.role, helper.box),
    HostConfig: {
      NetworkMode: helper.network ?? "none",
      Mounts: helper.mounts,
      CapDrop: ["ALL"],
      CapAdd: helper.capabilities ?? [],
      SecurityOpt: ["no-new-privileges"],
      ReadonlyRootfs: true,
      RestartPolicy: { Name: "no" },
      LogConfig: { Type: "json-file", Config: { "max-size": "1m", "max-file": "2" } },
      Memory: HELPER_MEMORY_BYTES,
      MemorySwap: HELPER_MEMORY_BYTES,
      PidsLimit: 256,
    },
  };
}
