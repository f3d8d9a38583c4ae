import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { decoded } from "../../config/toml-file.ts";
import { Failure } from "../../lib/failure.ts";

export type ChangedFile = { path: string; before: string; after: string; addedLines: Set<number> };

/** Larger files are generated, not written. */
const MAX_FILE_BYTES = 1024 * 1024;

function gitIn(folder: string, ...args: string[]): Buffer {
  const { status, stdout, stderr, error } = spawnSync("git", args, { cwd: folder, maxBuffer: 1024 ** 3 });
  if (status === 0) return stdout;
  const output = error?.message ?? stderr.toString();
  throw new Failure(`git ${args[0]} failed.`, { output, next: "Run this in a git checkout." });
}

export const projectRoot = () => gitIn(".", "rev-parse", "--show-toplevel").toString().replace(/\n$/, "");

/** The absolute form of a path that `git rev-parse` prints. */
export const gitPath = (root: string, ...args: string[]) =>
  resolve(root, String(gitIn(root, "rev-parse", ...args)).trim());

export const isMerging = (root: string) => existsSync(gitPath(root, "--git-path", "MERGE_HEAD"));

/** What `git diff` finds for `range`. The working files are never read. */
export function* changedFiles(root: string, range: string[], ignored: string[]): Generator<ChangedFile> {
  const paths = [".", ...ignored.map((pattern) => `:(exclude)${pattern}`)];
  const options = ["--raw", "-z", "--no-abbrev", "-M", "--diff-filter=AMR"];
  const listing = gitIn(root, "diff", ...options, ...range, "--", ...paths).toString();
  const isNone = (blob: string) => /^0+$/.test(blob);
  const textOf = (blob: string) => (isNone(blob) ? Buffer.alloc(0) : gitIn(root, "cat-file", "blob", blob));

  const changes = listing.matchAll(/:\d+ (\d+) (\w+) (\w+) (?:R\d*\0[^\0]+|[AM])\0([^\0]+)\0/g);
  for (const [, mode = "", old = "", next = "", path = ""] of changes) {
    if (!mode.startsWith("100") || old === next) continue;
    const bytes = textOf(next);
    const after = bytes.length > MAX_FILE_BYTES ? "\0" : decoded(bytes);
    if (after.includes("\0")) continue;
    const patch = isNone(old)
      ? `@@ -0,0 +1,${after.split("\n").length} @@`
      : gitIn(root, "diff", "-U0", "--text", "--no-color", "--no-ext-diff", old, next).toString();
    const lines = [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].flatMap(([, first, count = 1]) =>
      Array.from({ length: Number(count) }, (_, index) => Number(first) + index),
    );
    yield { path, before: decoded(textOf(old)), after, addedLines: new Set(lines) };
  }
}
