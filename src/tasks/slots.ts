import type { Caps } from "../policy/limits.ts";

const MIB = 1024 ** 2;

/** An agent with its tests takes about 512 MiB and 64 threads, and the box's own services need some room. */
export function agentsAtOnce(wanted: number, { memoryBytes, processes }: Caps): number {
  return Math.max(1, Math.min(wanted, Math.floor(memoryBytes / (512 * MIB)) - 1, Math.floor(processes / 64) - 1));
}
