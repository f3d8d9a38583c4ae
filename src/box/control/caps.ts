// Gives the box its caps. An engine that cannot enforce one drops it with no error, so each is read back.
import type { Engine } from "../../engine/client.ts";
import { type Container, inspectContainer, killContainer, updateContainer } from "../../engine/containers.ts";
import { findMissingCaps, readKernelCaps } from "../../engine/kernel-caps.ts";
import { Failure, messageOf } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { CAP_KEYS, CAP_WALLS, type CapKey, unwaivedCaps, waiverAdvice } from "../../policy/limits.ts";
import { PATHS } from "../paths.ts";
import { limitsOf } from "../spec.ts";

const FIELDS = { cpus: "NanoCpus", memory: "Memory", processes: "PidsLimit" } as const;

export class MissingCaps extends Failure {}

async function refuse(engine: Engine, installed: Installed, id: string, missing: CapKey[], output?: string) {
  await killContainer(engine, id);
  const walls = missing.map((cap) => CAP_WALLS[cap]).join(", ");
  throw new MissingCaps(`The engine did not apply ${walls}, so the box is stopped.`, {
    output,
    next: waiverAdvice(missing, installed.walls.limits),
  });
}

/** Changes the container's caps to the installed ones. Without swap accounting an engine drops that part alone. */
export async function requestCaps(engine: Engine, installed: Installed, box: Container): Promise<void> {
  const { limits } = installed.walls;
  const wanted = limitsOf(unwaivedCaps(installed.caps, limits));
  const differing = CAP_KEYS.filter(
    (cap) => !limits.waive.includes(cap) && box.HostConfig[FIELDS[cap]] !== wanted[FIELDS[cap]],
  );
  if (differing.length === 0) return;
  await updateContainer(engine, box.Id, wanted).catch((error) =>
    refuse(engine, installed, box.Id, differing, messageOf(error)),
  );
}

/** Stops a running box unless the kernel has its caps. Nothing is asked of the box, or taken on the engine's word. */
export async function verifyCaps(engine: Engine, installed: Installed, id: string): Promise<void> {
  const wanted = unwaivedCaps(installed.caps, installed.walls.limits);
  const look = () => findMissingCaps(wanted, readKernelCaps(PATHS.cgroups, id));
  if (look().length === 0) return;
  // A box that has just ended, or is being restarted, has no cgroup either.
  if (!(await inspectContainer(engine, id))?.State.Running) throw new Failure("The box has ended.");
  const missing = look();
  if (missing.length > 0) await refuse(engine, installed, id, missing);
}
