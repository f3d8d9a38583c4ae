import { existsSync, statfsSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { listTree, packFiles } from "../../checkout/pack.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, sayJson } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { readFrames } from "../../engine/streams.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { toLatin1 } from "../../lib/latin1.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import { formatSize, parseSize } from "../../lib/size.ts";
import { PATHS } from "../paths.ts";
import { boxOutput } from "./box-output.ts";
import packScript from "./cp-pack.sh?raw";
import unpackScript from "./cp-unpack.sh?raw";
import { openRunningBox } from "./open-box.ts";
import { unpackSafely } from "./unpack-safely.ts";

const DEFAULT_MAX_BYTES = 4 * 1024 ** 3;

/** `BOX:PATH`, or `:PATH` for the usual box. A path of this machine that has a colon begins with `.` or `/`. */
function inBox(text: string): { box: string | undefined; path: string } | undefined {
  const [, box, path] = /^(?![./])([^/]*?):(.*)$/s.exec(text) ?? [];
  return path === undefined ? undefined : { box: box || undefined, path: posix.resolve(PATHS.workspace, path) };
}

/** Refuses before anything is written. The box may lie about the size, so unpacking keeps to the limit as well. */
async function refuseTooLarge(engine: Engine, box: string, path: string, maxBytes: number, freeBytes: number) {
  // Holes and hard links count in full, as they will in the copy.
  const answer = await boxOutput(engine, box, ["du", "-sbl", path], { maxBytes: 8192 }).catch(() => "");
  const bytes = Number.parseInt(answer, 10) || 0;
  if (bytes > freeBytes) {
    const cause = `${path} holds ${formatSize(bytes)}, and this machine has only ${formatSize(freeBytes)} free there.`;
    throw new Failure(cause, { next: "Copy less, or copy it to another disk. Nothing was copied." });
  }
  if (bytes > maxBytes) {
    throw new Failure(`${path} holds ${formatSize(bytes)}, more than the limit of ${formatSize(maxBytes)}.`, {
      next: "Copy less at a time, or raise the limit with --max-size. Nothing was copied.",
    });
  }
}

async function copyOut(engine: Engine, box: string, path: string, to: string, maxBytes: number): Promise<string[]> {
  const name = posix.basename(path);
  if (name === "")
    throw usageFailure(
      "The whole box cannot be copied.",
      "Name a file or folder in it, or use `walledbox snapshots export`.",
    );
  const target = statSync(to, { throwIfNoEntry: false })?.isDirectory() ? join(to, name) : resolve(to);
  if (!existsSync(dirname(target))) throw usageFailure(`There is no folder ${dirname(target)}.`);
  const { bavail, bsize } = statfsSync(dirname(target));
  // Some network file systems report no size at all.
  const freeBytes = bavail * bsize || Infinity;
  await refuseTooLarge(engine, box, path, maxBytes, freeBytes);
  const exec = await engine.box(box).startExec({ command: ["sh", "-c", packScript, "cp", path] });
  let complaint = "";
  async function* tar() {
    for await (const { stream, data } of readFrames(exec.connection)) {
      if (stream === "stdout") yield data;
      else complaint = `${complaint}${data}`.slice(-2000);
    }
  }
  const failure = () => new Failure(`${path} could not be copied completely.`, { output: complaint });
  try {
    const leftOut = await unpackSafely(tar(), name, target, Math.min(maxBytes, freeBytes)).catch((error) =>
      Promise.reject(complaint ? failure() : error),
    );
    if ((await exec.exitCode()) !== 0) throw failure();
    return leftOut;
  } finally {
    exec.connection.destroy();
  }
}

async function copyIn(engine: Engine, box: string, from: string, path: string): Promise<string[]> {
  if (!existsSync(from)) throw usageFailure(`There is no file ${from}.`);
  const source = resolve(from);
  const input = packFiles(listTree(dirname(source), toLatin1(basename(source))));
  await boxOutput(engine, box, ["sh", "-euc", unpackScript, "cp", path, basename(source)], { input });
  return [];
}

async function copy(from: string, to: string, options: BoxOptions & { maxSize: number }): Promise<void> {
  const [source, target] = [inBox(from), inBox(to)];
  const inner = source ?? target;
  if (!inner || (source && target))
    throw usageFailure("One of the two paths must be in a box.", "Write it as BOX:/path.");
  const { engine, box } = await openRunningBox({ box: inner.box ?? options.box }, ["box"]);
  const leftOut = await (source
    ? copyOut(engine, box.name, inner.path, to, options.maxSize)
    : copyIn(engine, box.name, from, inner.path));
  if (options.json) sayJson({ leftOut });
  else if (leftOut.length > 0)
    note(plainLine(`Links, devices and .git are not copied out: ${shortened(leftOut.join(", "), 1000)}`));
}

function size(text: string): number {
  const bytes = parseSize(text);
  if (!bytes) throw new InvalidArgumentError("Give a size with its unit, such as 20GiB.");
  return bytes;
}

export function define(command: Command): void {
  const maxSize = new Option("--max-size <size>", "the most that may be copied out of the box");
  command.addOption(maxSize.argParser(size).default(DEFAULT_MAX_BYTES, formatSize(DEFAULT_MAX_BYTES)));
  command.argument("<from>", "PATH or BOX:PATH").argument("<to>", "BOX:PATH or PATH").action(copy);
}
