import { helperSpec, readOnly } from "../../box/container-spec.ts";
import { makeLabels, PROGRAMS_VOLUME } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { formatSize } from "../../lib/size.ts";
import { ENGINE_WITH_CAPS } from "../../policy/limits.ts";
import readCapsScript from "./read-caps.sh?raw";

/** `fix` is there if something is wrong. */
export type Diagnosis = { name: string; detail: string; fix?: string };

const MAX_CLOCK_GAP_SECONDS = 60;
const TRIAL_CAPS = { cpus: 0.5, memoryBytes: 64 * 1024 ** 2, processes: 32 };

export function diagnosis(name: string, isWell: boolean, detail: string, fix: string): Diagnosis {
  return isWell ? { name, detail } : { name, detail, fix };
}

/** Asks for caps on a container of its own, and reads what the kernel has. It reads the engine's clock and disk too. */
export async function examineEngine(engine: Engine, reserveBytes: number): Promise<Diagnosis[]> {
  const [image] = await engine.images.list("walledbox");
  if (!image) {
    const detail = "it is not built yet, so limits, disk and clock were not checked";
    return [{ name: "image", detail, fix: "Run `walledbox engine prepare`." }];
  }
  // Volumes and images can be on different disks, and the fuller one counts.
  await engine.volumes.create(PROGRAMS_VOLUME, makeLabels("programs"));
  const mounts = [readOnly(PROGRAMS_VOLUME, PATHS.programs)];
  const command = ["sh", "-c", readCapsScript, "doctor", PATHS.programs];
  const spec = helperSpec({ role: "doctor", image, command, mounts });
  const beganAtMs = Date.now();
  const { stdout } = await engine.runJob({ ...spec, ...TRIAL_CAPS });
  const [memory, processes, cpu, clock = 0, blocks = 0, blockBytes = 0] = stdout.split(",").map(Number);
  const missing = Object.entries({
    memory: memory === TRIAL_CAPS.memoryBytes,
    processes: processes === TRIAL_CAPS.processes,
    cpus: cpu === TRIAL_CAPS.cpus * 100_000,
  }).flatMap(([cap, holds]) => (holds ? [] : cap));
  const gapSeconds = Math.round(Math.max(beganAtMs / 1000 - clock - 1, clock - Date.now() / 1000, 0));
  const freeBytes = blocks * blockBytes;
  return [
    diagnosis(
      "caps",
      missing.length === 0,
      missing.length === 0
        ? "the kernel enforces the CPU, memory and process limits"
        : `the engine did not apply these limits: ${missing.join(", ")}`,
      `${ENGINE_WITH_CAPS} Or waive the cap in walls.toml.`,
    ),
    diagnosis(
      "disk",
      freeBytes > 1.5 * reserveBytes,
      `${formatSize(freeBytes)} free; boxes are stopped at ${formatSize(reserveBytes)}`,
      "Free up space on the engine's disk. `walledbox storage` shows what a box holds.",
    ),
    diagnosis(
      "clock",
      gapSeconds <= MAX_CLOCK_GAP_SECONDS,
      `the engine's clock is within ${gapSeconds + 1} s of this machine's`,
      "Set the clock of the engine's machine, or restart its VM.",
    ),
  ];
}
