import * as z from "zod";
import { Failure } from "../messages/failure.ts";
import type { Machine } from "../walls/limits.ts";
import type { Engine } from "./client.ts";
import { socketPathOf } from "./endpoint.ts";

export type EngineFacts = Machine & {
  id: string;
  architecture: "amd64" | "arm64";
  /** The network that reaches the outside: the bridge, or the host's own where the engine has none. */
  outerNetwork: "bridge" | "host";
  /** Whether the engine can mount this machine's folders. */
  isLocal: boolean;
  /** Where the engine's socket may be on the engine's own host, likeliest first. */
  socketPaths: string[];
  /** Walls that this engine says it cannot enforce. */
  missingWalls: string[];
};

const infoSchema = z.object({
  ID: z.string(),
  NCPU: z.number(),
  MemTotal: z.number(),
  OSType: z.string(),
  Architecture: z.string(),
  MemoryLimit: z.boolean(),
  CpuCfsQuota: z.boolean(),
  PidsLimit: z.boolean(),
  SecurityOptions: z.array(z.string()).nullable(),
});

const ARCHITECTURES: Record<string, EngineFacts["architecture"]> = { x86_64: "amd64", aarch64: "arm64" };

export async function engineFacts(engine: Engine): Promise<EngineFacts> {
  const [answer, bridge] = await Promise.all([
    engine.call("GET", "/info"),
    engine.call("GET", "/networks/bridge", { allow: [404] }),
  ]);
  const info = infoSchema.parse(answer.body);
  const architecture = ARCHITECTURES[info.Architecture];
  if (info.OSType !== "linux" || !architecture) {
    throw new Failure(`This engine runs ${info.OSType} containers on ${info.Architecture}.`, {
      next: "Use an engine that runs Linux containers on x86-64 or ARM64.",
    });
  }
  const enforced = {
    "the memory cap": info.MemoryLimit,
    "the CPU cap": info.CpuCfsQuota,
    "the process cap": info.PidsLimit,
    "the system call filter": info.SecurityOptions?.some((option) => option.startsWith("name=seccomp")),
  };
  const ownSocket = socketPathOf(engine.endpoint);
  const usualSocket = "/var/run/docker.sock";
  // Outside Linux the engine is always in a VM, where the client's socket path means nothing.
  const socketPaths = ownSocket && process.platform === "linux" ? [ownSocket, usualSocket] : [usualSocket];
  return {
    id: info.ID,
    cpus: info.NCPU,
    memoryBytes: info.MemTotal,
    architecture,
    outerNetwork: bridge.status === 404 ? "host" : "bridge",
    isLocal: ownSocket !== undefined,
    socketPaths: [...new Set(socketPaths)],
    missingWalls: Object.entries(enforced).flatMap(([wall, isEnforced]) => (isEnforced ? [] : [wall])),
  };
}
