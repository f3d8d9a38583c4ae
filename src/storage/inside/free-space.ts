import { lstatSync, readdirSync, rmSync } from "node:fs";
import { errorMessage } from "../../lib/failure.ts";

const look = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const remove = (path: string | Buffer) => rmSync(path, { recursive: true, force: true });

/** Deletes paths of the box, but only empties those in the list `scratch`. A link is removed, never followed. */
export async function main([scratch = "", ...paths]: string[]): Promise<void> {
  const isScratch = (path: string) => scratch.split(":").includes(path);
  try {
    const missing = paths.find((path) => !isScratch(path) && !look(path));
    if (missing) throw new Error(`${missing} does not exist, so nothing was deleted.`);
    for (const path of paths) {
      if (!isScratch(path)) remove(path);
      else if (look(path)?.isDirectory())
        for (const name of readdirSync(path, "buffer")) remove(Buffer.concat([Buffer.from(`${path}/`), name]));
    }
  } catch (error) {
    console.error(errorMessage(error));
    process.exitCode = 1;
  }
}
