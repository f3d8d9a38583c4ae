// A remote engine cannot see the owner's folder, so it has a permit of its own, in a volume.

import { helperSpec, writable } from "../../box/container-spec.ts";
import { LABELS, labelsOf, PERMIT_VOLUME } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { KILLED, PERMIT_TEXT } from "./permit.ts";

/** The role of the jobs that change the permit, which a `kill` must let finish. */
export const PERMIT_ROLE = "permit";
/** Tells a withdrawn permit from one that was never granted, whichever machine asks. */
const WAS_GRANTED = `${PATHS.permit}/granted`;
const WRITE = `cat >${PATHS.permitFile}.new; mv ${PATHS.permitFile}.new ${PATHS.permitFile}`;

async function change(engine: Engine, image: string, script: string): Promise<string> {
  const mounts = [writable(PERMIT_VOLUME, PATHS.permit)];
  const spec = helperSpec({ role: PERMIT_ROLE, image, mounts, command: ["sh", "-euc", script] });
  const { exitCode, stdout, stderr } = await engine.runJob(spec, { input: PERMIT_TEXT });
  if (exitCode === 0) return stdout.trim();
  throw new Failure("The permit on the engine could not be changed.", {
    output: stderr,
    next: "Check that the engine's disk has room, then try again.",
  });
}

async function changeIfThere(engine: Engine, script: string): Promise<string | undefined> {
  if ((await engine.volumes.list(`${LABELS.role}=${PERMIT_ROLE}`)).length === 0) return undefined;
  const [image] = await engine.images.list("walledbox");
  // With no image there is no warden either.
  return image && change(engine, image, script);
}

/** Grants the permit if there never was one, and refuses if it was withdrawn. */
export async function ensureRemotePermit(engine: Engine, image: string): Promise<void> {
  await engine.volumes.create(PERMIT_VOLUME, labelsOf(PERMIT_ROLE));
  const script = `[ -e ${WAS_GRANTED} ] || { ${WRITE}; cp ${PATHS.permitFile} ${WAS_GRANTED}; }; [ -e ${PATHS.permitFile} ] || echo killed`;
  if ((await change(engine, image, script)) === "killed") throw new Failure(KILLED.cause, KILLED);
}

export async function withdrawRemotePermit(engine: Engine): Promise<void> {
  await changeIfThere(engine, `rm -f ${PATHS.permitFile}; sync ${PATHS.permit}`);
}

/** Resolves to whether it had been withdrawn. */
export async function restoreRemotePermit(engine: Engine): Promise<boolean> {
  return (await changeIfThere(engine, `[ -e ${PATHS.permitFile} ] || { ${WRITE}; echo restored; }`)) === "restored";
}
