// Files are saved while the box runs. Once it is paused, a listing shows which of them have to be read again.
// The test is the time of the last change to a file's inode, which no program can set, unlike its size and mtime.
import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { programOutput, runProgram } from "../../lib/program.ts";

/** Paths here are the box's own, with one character for each byte, since a name need not be UTF-8. */
export type Entry = {
  path: string;
  /** As `find` spells it. */
  type: string;
  links: number;
  size: number;
  inode: number;
  /** Seconds, a point, and nine digits. */
  changed: string;
};

/** A file system's clock may count whole seconds, and a write takes its time stamp before it copies its data. */
const CLOCK_SLACK_MS = 1000;
/** More would not fit in a job's memory. */
export const MAX_ENTRIES = 1_000_000;
const MAX_PATH_BYTES = 128 * 1024 ** 2;

/** Gives a function that takes each path of a list, and says whether the list still fits in a job's memory. */
export function limitListing(): (path: string) => boolean {
  let [count, bytes] = [0, 0];
  return (path) => {
    bytes += path.length;
    return ++count <= MAX_ENTRIES && bytes <= MAX_PATH_BYTES;
  };
}

const toBytes = (path: string) => Buffer.from(path, "latin1");
export const volumeOf = (path: string) => path.split("/")[1] ?? "";
export const stampOf = ({ type, inode, changed }: Pick<Entry, "type" | "inode" | "changed">) =>
  `${type} ${inode} ${changed}`;
export const isSettled = ({ changed }: Entry, settledMs: number) => Number(changed) * 1000 < settledMs;
export const changedSince = (ms: number) => ["-newerct", `@${(ms - 1) / 1000}`];

/**
 * A write through mmap moves a file's time only if the page was clean, so this has all pages written out. Gives a time
 * such that a file which is stamped before it has not changed since this returned.
 */
export async function settle(folders: string[]): Promise<number> {
  const settledMs = Date.now() - CLOCK_SLACK_MS;
  await runProgram("sync", ["--file-system", ...folders]);
  return settledMs;
}

/** `isSkipped` is asked about each path at the top. Such a path is never looked at, so it may vanish at any moment. */
type Walk = { isLive: boolean; tests?: string[]; isSkipped?(path: string): boolean };

/** Visits all under `root` but sockets. Unless `isLive`, it throws if anything cannot be seen. */
export async function walk(root: string, options: Walk, visit: (entry: Entry) => void): Promise<void> {
  const { isLive, tests = [], isSkipped } = options;
  const tops = isSkipped && readdirSync(root, "latin1").filter((name) => !isSkipped(`/${name}`));
  const input = tops && toBytes(tops.map((name) => `./${name}\0`).join(""));
  const from = tops ? ["-files0-from", "-"] : [".", "-mindepth", "1"];
  const args = [...from, "!", "-type", "s", ...tests, "-printf", "%y\\0%n\\0%s\\0%i\\0%C@\\0%p\\0"];
  let rest = "";
  for await (const chunk of programOutput("find", args, { cwd: root, input, allow: isLive ? [1] : [] })) {
    const fields = `${rest}${chunk.toString("latin1")}`.split("\0");
    let at = 0;
    for (; at + 6 < fields.length; at += 6) {
      const [type = "", links, size, inode, changed = "", path = ""] = fields.slice(at, at + 6);
      // `find` adds a tenth digit.
      visit({
        path: path.slice(".".length),
        type,
        links: Number(links),
        size: Number(size),
        inode: Number(inode),
        changed: changed.slice(0, -1),
      });
    }
    rest = fields.slice(at).join("\0");
  }
}

export async function findsAny(root: string, isLive: boolean, tests: string[]): Promise<boolean> {
  const args = [".", "-mindepth", "1", ...tests, "-print", "-quit"];
  return (await runProgram("find", args, { cwd: root, allow: isLive ? [1] : [] })).length > 0;
}

type Difference = {
  /** What must be read again, each after the folders that it is in, which are listed too. */
  paths: string[];
  /** What was saved and is gone, or is there and was not saved as that kind of thing. */
  replaced: Set<string>;
  /** Those of `paths` that are hard links, each with an earlier path of the same file. */
  links: [string, string][];
};

/** Compares a paused box's files with the stamps of those that were saved. It uses `saved` up. */
export function createComparison(saved: Map<string, string>, settledMs: number) {
  const [paths, replaced] = [new Set<string>(), new Set<string>()];
  const namesOf = new Map<string, string[]>();
  function add(path: string): void {
    for (let each = path; each !== "/" && !paths.has(each); each = posix.dirname(each)) paths.add(each);
  }
  return {
    /** Gives whether the entry differs. */
    see(entry: Entry): boolean {
      const { path, type } = entry;
      const stamp = saved.get(path);
      saved.delete(path);
      if (stamp?.[0] !== type) replaced.add(path);
      if (type !== "d" && entry.links > 1) {
        const file = String(entry.inode);
        if (!namesOf.get(file)?.push(path)) namesOf.set(file, [path]);
      }
      const differs = stamp !== stampOf(entry) || !isSettled(entry, settledMs);
      if (differs) add(path);
      return differs;
    },
    /** Paths with one inode number are one file only if `diskOf` gives the same for them. */
    finish(diskOf: (path: string) => string): Difference {
      const links: Difference["links"] = [];
      // A folder that was moved has new names for files that did not change, and their other names must follow.
      for (const names of namesOf.values()) {
        if (!names.some((name) => paths.has(name))) continue;
        const firsts = new Map<string, string>();
        for (const name of names) {
          add(name);
          const first = firsts.get(diskOf(name));
          if (first) links.push([name, first]);
          else firsts.set(diskOf(name), name);
        }
      }
      for (const path of saved.keys()) replaced.add(path);
      return { paths: [...paths].sort(), replaced, links };
    },
  };
}

/** A tar of exactly these paths under `root`, with all that is known of each. */
export function packPaths(root: string, paths: string[], options: string[], allow: number[] = []) {
  const args = ["-c", "--format=posix", "--numeric-owner", "--xattrs", "--no-recursion", ...options, "--null", "-T-"];
  const input = toBytes(paths.map((path) => `${path.slice(1)}\0`).join(""));
  return programOutput("tar", args, { cwd: root, input, allow });
}
