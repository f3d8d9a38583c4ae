import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "../../src/engine/private/daemon.ts";
import { imageFor } from "../../src/launch/image-steps.ts";
import { CACHE, type Lab } from "../layout.ts";
import { system } from "../programs.ts";
import { TOOL_PACKAGES } from "../settings.ts";
import { runCli } from "./cli.ts";
import { dockerAt, retireEngine } from "./engine.ts";
import { withLock } from "./lock.ts";

/** An engine on the machine's network, with no bridge. It runs only while a lab lacks an image. */
export const BUILDER = join(CACHE, "builder");
export const BUILDER_LOCK = "the image builder";
export const DOWNLOADS = join(CACHE, "downloads");

const PACKAGE_LISTS = [[], TOOL_PACKAGES];

const imagesAt = (host: string) => dockerAt(host, "images", "--format={{.Repository}}:{{.Tag}}", "walledbox");

/** Has the home share its downloads with every other lab's. */
export function shareDownloads(home: string): void {
  for (const folder of [home, DOWNLOADS]) mkdirSync(folder, { recursive: true });
  rmSync(join(home, "cache"), { force: true });
  symlinkSync(DOWNLOADS, join(home, "cache"));
}

async function buildAndCopy(packageLists: string[][], target: string): Promise<void> {
  const { host } = await startDaemon({ folder: BUILDER });
  try {
    const home = join(BUILDER, "home");
    shareDownloads(home);
    const built = imagesAt(host);
    for (const packages of packageLists.filter((list) => !built.includes(imageFor(list)))) {
      const flags = packages.flatMap((name) => ["--package", name]);
      await runCli({ WALLEDBOX_HOME: home, DOCKER_HOST: host }, ["engine", "prepare", "--yes", ...flags]);
    }
    console.error("Copying the images into the lab");
    const copy = 'from=$1 to=$2; shift 2; docker --host="$from" save "$@" | docker --host="$to" load';
    system("bash", ["-o", "pipefail", "-c", copy, "copy", host, target, ...packageLists.map(imageFor)]);
  } finally {
    await retireEngine(BUILDER);
  }
}

/** Gives the sealed engine, which could not build them, this checkout's images. */
export async function provideImages(lab: Lab): Promise<void> {
  const target = lab.variables.DOCKER_HOST;
  const present = imagesAt(target);
  const missing = PACKAGE_LISTS.filter((packages) => !present.includes(imageFor(packages)));
  if (missing.length > 0) await withLock(BUILDER_LOCK, () => buildAndCopy(missing, target));
}

/** Removes every image but this checkout's, so that the cache does not grow with each change to the Dockerfile. */
export function removeOldImages(lab: Lab): void {
  const host = lab.variables.DOCKER_HOST;
  const old = imagesAt(host).filter((image) => !PACKAGE_LISTS.map(imageFor).includes(image));
  if (old.length > 0) dockerAt(host, "rmi", ...old);
  dockerAt(host, "image", "prune", "--force");
}
