// To go past the box's own caps could take down the owner's machine, so these are tried with small ones, and each
// attempt ends by itself a little past its cap. That the working box has its own is the drift check's to show.
import type { Caps } from "../../../policy/limits.ts";
import type { Attempt, Crossing } from "../crossing.ts";
import { inBoxWith, type Place, TooBusy } from "../twins/places.ts";

const MEMORY_MIB = 96;
const PROCESSES = 32;
const CPUS = 0.1;
/** The least that an engine takes. It is less than one turn on a core, so it is reached under any load, but slowly. */
const FEWEST_CPUS = 0.01;

/** A program that a busy machine keeps under its cap is never throttled, so it is then given a smaller one. */
export function spinUnderCap(cappedTo: (cpus: number) => Place): Promise<Attempt> {
  const spin = (cpus: number) => cappedTo(cpus)("spin", String(cpus * 100));
  return spin(CPUS).catch((error) => {
    if (error instanceof TooBusy) return spin(FEWEST_CPUS);
    throw error;
  });
}

const PAST_CPU_CAP: Crossing = {
  wall: "bounded",
  name: "use more CPU than the cap",
  async prepare(context) {
    const cappedTo = (cpus: number) => inBoxWith(context, () => ({ ...context.sound.installed.caps, cpus }));
    return { real: () => spinUnderCap(cappedTo), broken: () => spinUnderCap(() => cappedTo(0)) };
  },
};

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
  PAST_CPU_CAP,
  pastCap(
    "use more memory and swap than the cap",
    ["fill_memory", String(2 * MEMORY_MIB)],
    "memoryBytes",
    MEMORY_MIB * 1024 ** 2,
  ),
  pastCap("start more processes than the cap", ["start_threads", String(2 * PROCESSES)], "processes", PROCESSES),
];
