// A filter such as git-crypt is a command of the owner's, and often needs a key, so the box does not get it. There
// its files would look changed, and a commit would store them unfiltered. They arrive as git stores them instead.

import { cpSync, existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toLatin1 } from "../lib/latin1.ts";
import type { Config } from "./config.ts";
import type { Copy, Original } from "./copy.ts";
import { git, joinRecords, pathIn, splitRecords } from "./git.ts";

/** The filters that the owner has a command for. Git LFS is not among them, since the box has it. */
export const listFilters = (config: Config) =>
  config.flatMap(([key]) => /^filter\.(?!lfs\.)(.+)\.(?:clean|smudge|process)$/s.exec(key)?.[1] ?? []);

/** Writes the stored form of each filtered file among `names` into the copy's folder. */
export async function writeFilteredFiles(original: Original, copy: Copy, names: string[], options: string[]) {
  const { checkout, config } = original;
  const filters = listFilters(config);
  if (filters.length === 0) return { files: [], filters };
  const check = [...options, "check-attr", "-z", "--stdin", "filter"];
  const answers = splitRecords(await copy.git(check, joinRecords(names), { GIT_WORK_TREE: checkout }));
  const filterByFile = new Map<string, string>();
  for (let at = 0; at < answers.length; at += 3) {
    const [name = "", , value] = answers.slice(at, at + 3);
    const filter = filters.find((each) => toLatin1(each) === value);
    if (filter && lstatSync(pathIn(checkout, name)).isFile()) filterByFile.set(name, filter);
  }
  const files = [...filterByFile.keys()];
  if (files.length === 0) return { files, filters: [] };

  const [index, scratchIndex] = [join(copy.gitFolder, "index"), join(copy.gitFolder, "filtered-index")];
  if (existsSync(index)) cpSync(index, scratchIndex, { preserveTimestamps: true });
  const listed = splitRecords(await copy.git(["ls-files", "-z", "-t"]));
  const entries = listed.filter((each) => filterByFile.has(each.slice(2)));
  const tagged = (tag: string) => joinRecords(entries.filter((each) => each[0] === tag).map((each) => each.slice(2)));
  const write = [...options, "checkout-index", "--force", "-z"];
  // The index records each file's size, and git takes any other size for a change.
  await copy.git([...write, "--index", "--stdin"], tagged("H"));

  const scratch = { GIT_INDEX_FILE: scratchIndex };
  await copy.git(["update-index", "--no-skip-worktree", "-z", "--stdin"], tagged("S"), scratch);
  // This runs the owner's filter on the files that have changed, as `git status` does, and writes only to the copy.
  const plainIndex = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"];
  await git(checkout, [...plainIndex, "update-index", "--add", "--replace", "-z", "--stdin"], {
    input: joinRecords(files),
    env: { ...scratch, GIT_OBJECT_DIRECTORY: join(copy.gitFolder, "objects"), GIT_ALLOW_PROTOCOL: "none" },
  });
  await copy.git([...write, "--stdin"], joinRecords(files), scratch);
  rmSync(scratchIndex);
  return { files, filters: [...new Set(filterByFile.values())] };
}
