// A copy of a checkout's index. Its record of each file's size and times spares git from reading unchanged files.
import { rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { joinRecords, splitRecords } from "../../checkout/git.ts";
import { Failure } from "../../lib/failure.ts";
import { listFolder, locateFrom, lstatIfAny, readStart } from "./mirror-files.ts";
import { boundedGit } from "./mirror-git.ts";
import { readSettings } from "./mirror-settings.ts";
import type { Reading, Source } from "./mirror-source.ts";

const MAX_INDEX_BYTES = 256 * 1024 ** 2;
export const SUBMODULE_MODE = "160000";

/** `name` is in latin1, which keeps any bytes as they are. `isHidden` if git was told not to look at the file. */
export type Entry = { name: string; mode: string; id: string; stage: string; isHidden: boolean };
export type Index = Awaited<ReturnType<typeof openIndex>>;

function copyIndex({ volumes }: Reading, source: Source, gitFolder: string): void {
  const [real, copy] = [locateFrom(volumes, gitFolder, "index"), `${source.folder}/index`];
  for (const path of [copy, `${copy}.lock`]) rmSync(path, { force: true });
  const stats = lstatIfAny(real);
  if (real && !stats) return;
  if (!stats?.isFile() || stats.size > MAX_INDEX_BYTES) throw new Failure("Its index is too large, or is not a file.");
  writeFileSync(copy, readStart(real, MAX_INDEX_BYTES));
  // Git reads a file again if it is not older than the index.
  utimesSync(copy, stats.atime, Math.floor(stats.mtimeMs / 1000));
  for (const name of listFolder(gitFolder, 10_000).filter((each) => /^sharedindex\.[0-9a-f]+$/.test(each))) {
    const [shared, link] = [`${gitFolder}/${name}`, `${source.folder}/${name}`];
    if (lstatIfAny(shared)?.isFile() && !lstatIfAny(link)) symlinkSync(shared, link);
  }
}

/** No command that is run through this may look into a submodule, where git would use that repository's config. */
export async function openIndex(reading: Reading, source: Source, gitFolder: string, folder: string) {
  copyIndex(reading, source, gitFolder);
  const { options, ...settings } = await readSettings(reading, source, gitFolder, folder);
  const run = (args: string[], input?: Buffer | string, env?: NodeJS.ProcessEnv) =>
    boundedGit([`--git-dir=${source.folder}`, `--work-tree=${folder}`, ...options, ...args], {
      cwd: folder,
      input,
      env,
      signal: reading.deadline,
    });
  const list = async (args: string[], names: string[] = []) => splitRecords(await run(args, joinRecords(names)));
  return {
    folder,
    ...settings,
    run,
    list,
    async entries(): Promise<Entry[]> {
      return (await list(["ls-files", "-z", "--stage", "-v"])).map((record) => {
        const [, tag = "", mode = "", id = "", stage = "", name = ""] =
          /^(.) (\d+) (\w+) (\d)\t(.*)$/s.exec(record) ?? [];
        if (/(^|\/)(\.\.?|\.git|)(\/|$)/.test(name)) throw new Failure("Its index names a path outside the checkout.");
        return { name, mode, id, stage, isHidden: /[a-zS]/.test(tag) };
      });
    },
    /** Removes the entries with those names, then adds these. */
    async change(removed: string[], added: Pick<Entry, "name" | "mode" | "id">[]): Promise<void> {
      const none = "0".repeat(source.objectFormat === "sha1" ? 40 : 64);
      const lines = [
        ...removed.map((name) => `0 ${none}\t${name}`),
        ...added.map(({ mode, id, name }) => `${mode} ${id}\t${name}`),
      ];
      if (lines.length > 0) await list(["update-index", "-z", "--index-info"], lines);
    },
    // A partial clone lacks the files outside its sparse checkout.
    writeTree: async () => (await run(["write-tree", "--missing-ok"])).toString().trim(),
  };
}
