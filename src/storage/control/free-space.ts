import { posix } from "node:path";
import { partName } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { DATA_VOLUMES } from "./measure.ts";

/** Scratch and downloads, which are emptied rather than removed. Nothing in them is worth a snapshot. */
export const SCRATCH_FOLDERS = ["/tmp", "/var/cache/apt/archives", "/root/.cache", "/root/.npm/_cacache"];
const KEPT = ["/", "/bin", "/etc", "/lib", "/sbin", "/usr", ...DATA_VOLUMES.map((volume) => `/${volume}`)];
const DELETE_WITHIN_MS = 30 * 60_000;

// For the read-only Node, which works whatever became of the box's own programs. A link is removed, never followed.
const DELETE = `
  const fs = require("fs");
  const paths = process.argv.slice(1);
  const isScratch = (path) => ${JSON.stringify(SCRATCH_FOLDERS)}.includes(path);
  const kindOf = (path) => fs.lstatSync(path, { throwIfNoEntry: false });
  const remove = (path) => fs.rmSync(path, { recursive: true, force: true });
  try {
    for (const path of paths) if (!isScratch(path) && !kindOf(path)) throw new Error(path + " does not exist, so nothing was deleted.");
    for (const path of paths) {
      if (!isScratch(path)) remove(path);
      else if (kindOf(path)?.isDirectory())
        for (const name of fs.readdirSync(path, "buffer")) remove(Buffer.concat([Buffer.from(path + "/"), name]));
    }
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }`;

export function isScratch(path: string): boolean {
  return SCRATCH_FOLDERS.some((folder) => `${path}/`.startsWith(`${folder}/`));
}

/** A path in the box as the owner typed it, if it is one that may be deleted. */
export function checkedPathToFree(typed: string): string {
  if (!typed.startsWith("/")) {
    throw usageFailure(
      `"${typed}" is not a whole path.`,
      "Name it as `walledbox storage` does, such as /workspace/out.",
    );
  }
  const path = posix.resolve(typed);
  if (KEPT.includes(path) && !isScratch(path)) {
    throw usageFailure(`The box cannot do without ${path}.`, "Name something inside it.");
  }
  return path;
}

/**
 * Deletes files in a box. Its own layer can only be changed from within, so a stopped box is started for the while:
 * with its init alone, no service and no network.
 */
export async function freeSpace(engine: Engine, box: string, paths: string[]): Promise<void> {
  const name = partName(box, "box");
  const wasRunning = await engine.container(name).isRunning();
  if (!wasRunning) await engine.container(name).start();
  try {
    const command = [`${PATHS.node}/bin/node`, "-e", DELETE, "--", ...paths];
    const signal = AbortSignal.timeout(DELETE_WITHIN_MS);
    const { exitCode, stderr } = await engine
      .container(name)
      .exec({ command, env: { NODE_EXTRA_CA_CERTS: "" } }, { signal });
    if (exitCode !== 0) {
      throw new Failure("The files could not be deleted.", {
        output: stderr,
        next: "See what is there with `walledbox storage`.",
      });
    }
  } finally {
    if (!wasRunning) await engine.container(name).kill();
  }
}
