import { existsSync, lstatSync } from "node:fs";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import * as z from "zod";
import { DATA_VOLUMES } from "../../box/volumes.ts";
import { Failure } from "../../lib/failure.ts";
import { readLines, tryParseJson } from "../../lib/lines.ts";
import { programOutput, runProgram } from "../../lib/program.ts";
import { BOX_IN_JOB, type Saved, type TaskOf } from "../job-task.ts";
import { resticPattern, type Snapshot, STORE } from "../snapshot.ts";
import { limitLength } from "./length-limit.ts";
import { report } from "./report.ts";
import { backUp, openForWriting, restic, resticOutput } from "./restic.ts";

/** What restic reads in well under a second. */
const LITTLE_BYTES = 24 * 1024 * 1024;
const BYTES_PER_FILE = 32 * 1024;
const SOME_FILES_UNREAD = 3;
const EXCLUDES_PIPE = "/tmp/excludes";

/** `find` walks many times faster than restic. */
async function hasLittleChanged(since: string): Promise<boolean> {
  const args = [...DATA_VOLUMES, "-newerct", since, "-printf", "%s\\n"];
  let bytes = 0;
  for await (const size of readLines(programOutput("find", args, { cwd: BOX_IN_JOB, allow: [1] }), 64)) {
    bytes += Number(size) + BYTES_PER_FILE;
    if (bytes > LITTLE_BYTES) return false;
  }
  return true;
}

async function refuseHugeHoles(budgetBytes: number): Promise<void> {
  const args = [...DATA_VOLUMES, "-type", "f", "-size", "+1M", "-printf", "%s /%p\\n"];
  const count = limitLength(budgetBytes);
  for await (const line of readLines(programOutput("find", args, { cwd: BOX_IN_JOB, allow: [1] }), 8192)) {
    const [, size = 0, path = ""] = /^(\d+) (.*)/.exec(line) ?? [];
    count(path, Number(size));
  }
}

/**
 * Saves the volumes once `go` resolves, by which time the box is still. If much has changed, a pass over the
 * running box comes first, and leaves little for the one that counts.
 */
export async function saveVolumes(task: TaskOf<"save-volumes">, go: Promise<unknown>): Promise<Saved> {
  await openForWriting();
  const pass = (parent: string | undefined, args: string[], allow?: number[]) =>
    backUp([parent ? `--parent=${parent}` : "--force", ...args, ...DATA_VOLUMES], { cwd: BOX_IN_JOB, allow });
  const parent = existsSync(`${STORE.repository}/snapshots/${task.parent?.volumes}`) ? task.parent : undefined;
  const hasMuchChanged = !(parent && (await hasLittleChanged(parent.time)));
  if (hasMuchChanged) await refuseHugeHoles(task.budgetBytes);
  const needsLivePass = task.isLive && hasMuchChanged;
  const live = needsLivePass ? await pass(parent?.volumes, [], [SOME_FILES_UNREAD]) : undefined;

  // restic reads its excludes after the slow opening of the repository, and before any file. A pipe holds it there.
  await runProgram("mkfifo", [EXCLUDES_PIPE]);
  async function release(): Promise<void> {
    const pipe = await open(EXCLUDES_PIPE, "w");
    await report({ type: "ready" });
    await go;
    await pipe.close();
  }
  const finalPass = pass(live?.id ?? parent?.volumes, [`--exclude-file=${EXCLUDES_PIPE}`]);
  const [saved] = await Promise.all([finalPass, release()]);
  return { ...saved, storedBytes: saved.storedBytes + (live?.storedBytes ?? 0) };
}

/** Throws unless the snapshot's volumes can be read and hold `path`. */
export async function findInVolumes({ id, volumes }: Snapshot, path: string): Promise<void> {
  const nodeSchema = z.object({ path: z.literal(path === "/" ? "/workspace" : path) });
  for await (const line of readLines(resticOutput(["ls", "--json", volumes, path]), 64 * 1024)) {
    if (nodeSchema.safeParse(tryParseJson(line)).success) return;
  }
  throw new Failure(`The snapshot ${id} does not hold ${path}.`, { next: "Nothing was changed." });
}

/** A link on the way to a path would lead elsewhere in this job. */
function isRealFolder(folder: string): boolean {
  if (folder === "/") return true;
  const stats = () => lstatSync(`${BOX_IN_JOB}${folder}`, { throwIfNoEntry: false });
  return isRealFolder(posix.dirname(folder)) && stats()?.isDirectory() === true;
}

/** Deletes a path of the box. A volume itself is a mount point, and is only emptied. */
async function clear(path: string): Promise<void> {
  const target = `${BOX_IN_JOB}${path}`;
  if (posix.dirname(path) === "/") await runProgram("find", [target, "-mindepth", "1", "-delete"]);
  else await runProgram("rm", ["-rf", target]);
}

/** Makes `path`, or all the volumes, as the snapshot has it. It can be run again after any failure. */
export async function restoreVolumes({ volumes }: Snapshot, path: string): Promise<void> {
  // Folders on the way that are missing come back with their owners and modes; those that exist are left alone.
  let from = posix.dirname(path);
  while (from !== "/" && !isRealFolder(from)) from = posix.dirname(from);
  const inner = posix.relative(from, path).split("/");
  const args = [
    ...["restore", from === "/" ? volumes : `${volumes}:${from}`, `--target=${BOX_IN_JOB}${from}`],
    ...["--quiet", "--sparse", "--exclude-xattr=security.selinux"],
    ...(path === "/" ? ["--delete"] : [`--include=${inner.map(resticPattern).join("")}`]),
  ];
  if (path !== "/") await clear(posix.join(from, inner[0] ?? ""));
  try {
    await restic(args);
  } catch (error) {
    if (path !== "/") throw error;
    // In place only what differs is written, but restic cannot put a link where a full folder is now.
    for (const volume of DATA_VOLUMES) await clear(`/${volume}`);
    await restic(args);
  }
}
