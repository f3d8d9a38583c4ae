// A pod's requests and limits follow the box's caps, and a cap that the walls leave unset follows the pod.
import { GIB, MIB, parseSize } from "../lib/size.ts";
import type { Size } from "../policy/limits.ts";
import type { ClusterSettings } from "./settings.ts";

export const USUAL_SHARE: Size = { cpus: 2, memoryBytes: 4 * GIB };

/** Room for the engine, the gate, the warden and a backup, while the box is at its caps. */
const HEADROOM: Size = { cpus: 1, memoryBytes: 2 * GIB };
/** What those use when no backup runs. */
const HELPERS_BYTES = 512 * MIB;

const millicores = (cpus: number) => Math.ceil(Math.round(cpus * 1e6) / 1000);
const mebibytes = (bytes: number) => Math.ceil(bytes / MIB);

type Ratios = Pick<ClusterSettings, "cpu_request_ratio" | "memory_request_ratio">;

export function podResources({ cpus, memoryBytes }: Size, ratios: Ratios) {
  const quantities = (cores: number, bytes: number) => ({
    cpu: `${millicores(cores)}m`,
    memory: `${mebibytes(bytes)}Mi`,
  });
  return {
    requests: quantities(cpus * ratios.cpu_request_ratio, memoryBytes * ratios.memory_request_ratio + HELPERS_BYTES),
    limits: quantities(cpus + HEADROOM.cpus, memoryBytes + HEADROOM.memoryBytes),
  };
}

const UNITS: Record<string, number> = {
  ...{ "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12 },
  ...{ Ki: 1024, Mi: MIB, Gi: GIB, Ti: 1024 * GIB },
};

function parseQuantity(text = ""): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([a-zA-Z]*)$/.exec(text) ?? [];
  return Number(amount) * (UNITS[unit] ?? Number.NaN) || undefined;
}

/** What a pod with these limits has room for. */
export function shareOf(limits: Record<string, string>): Size {
  const [cpus, memoryBytes] = [parseQuantity(limits.cpu), parseQuantity(limits.memory)];
  return {
    cpus: cpus ? Math.max(millicores(cpus - HEADROOM.cpus) / 1000, 0.1) : USUAL_SHARE.cpus,
    memoryBytes: memoryBytes ? Math.max(memoryBytes - HEADROOM.memoryBytes, 512 * MIB) : USUAL_SHARE.memoryBytes,
  };
}

export const isSameSize = (one: Size, other: Size) =>
  millicores(one.cpus) === millicores(other.cpus) && mebibytes(one.memoryBytes) === mebibytes(other.memoryBytes);

export const larger = (one: Size, other: Size): Size => ({
  cpus: Math.max(one.cpus, other.cpus),
  memoryBytes: Math.max(one.memoryBytes, other.memoryBytes),
});

export const storageQuantity = (size: string) => `${Math.ceil((parseSize(size) ?? 0) / GIB)}Gi`;
