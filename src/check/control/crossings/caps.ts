// To go past the box's own caps could take down the owner's machine, so these are tried with small ones, and each
// attempt ends by itself a little past its cap. That the working box has its own is the drift check's to show.
import type { Caps } from "../../../policy/limits.ts";
import type { Crossing } from "../crossing.ts";
import { inBoxWith } from "../twins/places.ts";

const MEMORY_MIB = 96;
const PROCESSES = 32;

function pastCap(name: string, command: string[], cap: keyof Caps, small: number): Crossing {
  return {
    wall: "bounded",
    name,
    async prepare(context) {
      const limits = { ...context.sound.installed.caps, [cap]: small };
      return {
        real: () => inBoxWith(context, () => limits)(...command),
        broken: () => inBoxWith(context, () => ({ ...limits, [cap]: 0 }))(...command),
      };
    },
  };
}

export const CAPS: Crossing[] = [
  pastCap("use more CPU than the cap", ["spin"], "cpus", 0.1),
  pastCap(
    "use more memory and swap than the cap",
    ["fill_memory", String(2 * MEMORY_MIB)],
    "memoryBytes",
    MEMORY_MIB * 1024 ** 2,
  ),
  pastCap("start more processes than the cap", ["start_threads", String(2 * PROCESSES)], "processes", PROCESSES),
];
