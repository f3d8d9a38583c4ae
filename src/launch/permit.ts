import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Home } from "../config/home.ts";
import { createVolume } from "../engine/volumes.ts";
import { FORMAT } from "../messages/format.ts";
import { writable } from "../walls/container-spec.ts";
import { labelsOf, PERMIT_VOLUME } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";
import { runScriptJob } from "./script-job.ts";
import type { Site } from "./site.ts";

export function refuseWhileKilled(_home: Home): void {}

const PERMIT = `${JSON.stringify({ format: FORMAT })}\n`;

/** Writes the file without which a warden starts nothing. Gives its folder, if that is on this machine. */
export async function grantPermit({ engine, facts, home }: Site, image: string): Promise<string | undefined> {
  if (facts.isLocal) {
    const file = join(home.permit, basename(PATHS.permitFile));
    mkdirSync(home.permit, { recursive: true });
    if (!existsSync(file)) writeFileSync(file, PERMIT);
    return home.permit;
  }
  await createVolume(engine, PERMIT_VOLUME, labelsOf("permit"));
  const mounts = [writable(PERMIT_VOLUME, PATHS.permit)];
  await runScriptJob(engine, { image, mounts, script: `cat >${PATHS.permitFile}`, input: PERMIT });
  return undefined;
}
