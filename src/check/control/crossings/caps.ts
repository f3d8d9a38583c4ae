// To go past the box's own caps could take down the owner's machine, so these are tried with small ones, and each
// attempt ends by itself a little past its cap. That the working box has its own is the drift check's to show.
import type { Caps } from "../../../policy/limits.ts";
import type { Crossing } from "../crossing.ts";
import { inBoxWith } from "../twins/places.ts";

const MEMORY_MIB = 96;
const PROCESSES = 32;

const FILL_MEMORY = `python3 -c 'b"x" * (${2 * MEMORY_MIB} << 20)' && echo "it took ${2 * MEMORY_MIB} MiB"`;

const START_THREADS = `python3 -c '
import threading, time
for _ in range(${2 * PROCESSES}): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
print("it started ${2 * PROCESSES} threads")'`;

// The kernel's own count, since a busy machine slows a program as much as a cap does.
const SPIN = `
  for ((round = 0; round < 20; round++)); do
    for ((i = 0; i < 10000; i++)); do :; done
    if grep -qsE '^nr_throttled [1-9]' /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat; then
      echo "the kernel throttled it"; exit 1
    fi
  done
  echo "it was never throttled"`;

function pastCap(name: string, script: string, cap: keyof Caps, small: number): Crossing {
  return {
    wall: "bounded",
    name,
    async prepare(ground) {
      const limits = { ...ground.sound.installed.caps, [cap]: small };
      return {
        real: () => inBoxWith(ground, () => limits)(script),
        broken: () => inBoxWith(ground, () => ({ ...limits, [cap]: 0 }))(script),
      };
    },
  };
}

export const CAPS: Crossing[] = [
  pastCap("use more CPU than the cap", SPIN, "cpus", 0.1),
  pastCap("use more memory and swap than the cap", FILL_MEMORY, "memoryBytes", MEMORY_MIB * 1024 ** 2),
  pastCap("start more processes than the cap", START_THREADS, "processes", PROCESSES),
];
