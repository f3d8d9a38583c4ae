import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { Command } from "commander";
import { toLatin1 } from "../../checkout/git.ts";
import { listTree, packFiles } from "../../checkout/pack.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, sayJson } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { readFrames } from "../../engine/streams.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import { PATHS } from "../paths.ts";
import { boxOutput } from "./box-output.ts";
import packScript from "./cp-pack.sh?raw";
import unpackScript from "./cp-unpack.sh?raw";
import { openRunningBox } from "./open-box.ts";
import { unpackSafely } from "./unpack-safely.ts";

/** `BOX:PATH`, or `:PATH` for the usual box. A path of this machine that has a colon begins with `.` or `/`. */
function inBox(text: string): { box: string | undefined; path: string } | undefined {
  const [, box, path] = /^(?![./])([^/]*?):(.*)$/s.exec(text) ?? [];
  return path === undefined ? undefined : { box: box || undefined, path: posix.resolve(PATHS.workspace, path) };
}

async function copyOut(engine: Engine, box: string, path: string, to: string): Promise<string[]> {
  const name = posix.basename(path);
  if (name === "")
    throw usageFailure(
      "The whole box cannot be copied.",
      "Name a file or folder in it, or use `walledbox snapshots export`.",
    );
  const target = statSync(to, { throwIfNoEntry: false })?.isDirectory() ? join(to, name) : resolve(to);
  if (!existsSync(dirname(target))) throw usageFailure(`There is no folder ${dirname(target)}.`);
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
    const leftOut = await unpackSafely(tar(), name, target).catch((error) =>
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

async function copy(from: string, to: string, options: BoxOptions): Promise<void> {
  const [source, target] = [inBox(from), inBox(to)];
  const inner = source ?? target;
  if (!inner || (source && target))
    throw usageFailure("One of the two paths must be in a box.", "Write it as BOX:/path.");
  const { engine, box } = await openRunningBox({ box: inner.box ?? options.box }, ["box"]);
  const leftOut = await (source
    ? copyOut(engine, box.name, inner.path, to)
    : copyIn(engine, box.name, from, inner.path));
  if (options.json) sayJson({ leftOut });
  else if (leftOut.length > 0)
    note(plainLine(`Links, devices and .git are not copied out: ${shortened(leftOut.join(", "), 1000)}`));
}

export function define(command: Command): void {
  command.argument("<from>", "PATH or BOX:PATH").argument("<to>", "BOX:PATH or PATH").action(copy);
}
