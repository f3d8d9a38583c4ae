import { randomUUID } from "node:crypto";
import { createWriteStream, lstatSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ReadableStream } from "node:stream/web";
import { createTarDecoder } from "modern-tar";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";

const MAX_NAMED = 100;
/** Even an empty file takes room on the owner's disk. */
const LEAST_ENTRY_BYTES = 4096;

/**
 * Unpacks a tar from the box, whose one top entry is `name`, as `target`. Only files and folders are made, nothing is
 * written through a link, and nothing lands outside `target`. Gives the names that were left out.
 */
export async function unpackSafely(
  tar: AsyncIterable<Buffer>,
  name: string,
  target: string,
  maxBytes: number,
): Promise<string[]> {
  const leftOut = new Set<string>();
  const leaveOut = (path: string) => leftOut.size < MAX_NAMED && leftOut.add(path);
  const makeFolder = (path: string) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) mkdirSync(path);
    else if (!stats.isDirectory()) throw new Failure(`${path} is in the way: it is not a folder.`);
  };
  // Not `Readable.toWeb`, which throws outside any handler if data arrives after a refusal has cancelled it.
  const entries = ReadableStream.from(tar).pipeThrough(createTarDecoder({ strict: true }));
  let bytes = 0;
  for await (const { header, body } of entries) {
    bytes += Math.max(header.size, LEAST_ENTRY_BYTES);
    if (!(bytes <= maxBytes)) {
      throw new Failure(`The box sent more than ${formatSize(maxBytes)}, so the copy in ${target} is not complete.`, {
        next: "Copy less at a time, or raise the limit with --max-size.",
      });
    }
    const [top, ...below] = header.name.replace(/(?<!\/)\/+$/, "").split("/");
    if (top !== name || below.some((part) => ["", ".", ".."].includes(part) || part.includes("\0"))) {
      throw new Failure(`The box sent "${shortened(header.name, 200)}", which is outside what was asked for.`);
    }
    // git would run what the box's config and hooks name, as soon as a shell's prompt looked at the folder.
    if ([top, ...below].some((part) => /^(\.git[. ]*|git~1)$/i.test(part.replace(/\p{Cf}/gu, "")))) {
      await body.cancel();
      leaveOut(header.name.replace(/(\.git)\/.*/is, "$1"));
      continue;
    }
    const path = join(target, ...below);
    for (let depth = 0; depth < below.length; depth++) makeFolder(join(target, ...below.slice(0, depth)));
    if (header.type !== "file") {
      await body.cancel();
      if (header.type === "directory") makeFolder(path);
      else leaveOut(header.name);
      continue;
    }
    // Made beside it and moved over it, which replaces a link and does not follow it.
    const draft = join(dirname(path), `.walledbox-${randomUUID()}`);
    const mode = (header.mode ?? 0) & 0o100 ? 0o755 : 0o644;
    try {
      await pipeline(body, createWriteStream(draft, { flags: "wx", mode }));
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }
  return [...leftOut];
}
