// Git is never pointed at the box's repository, whose config and hooks can name programs. It gets a stand-in with
// a config of walledbox's, which links to the box's refs and objects and to nothing else.
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import type { Left } from "../box-state.ts";
import { isFolder, locateFrom, lstatIfAny, readStart, smallText, type Volumes } from "./mirror-files.ts";
import { boundedGit } from "./mirror-git.ts";

/** What all the reading of one sync shares. */
export type Reading = {
  volumes: Volumes;
  mirror: string;
  scratch: string;
  /** Ends the reading of working files, so that one which never answers cannot keep commits out of the mirror. */
  deadline: AbortSignal;
  /** What may still be taken. */
  room: { files: number; bytes: number; spareBytes: number; lfsBytes: number; checkouts: number };
  left: Left[];
};

export const readObjectFormat = (config: string) =>
  /^\s*objectformat\s*=\s*sha256\s*$/im.test(config) ? "sha256" : "sha1";

export const usesReftable = (config: string) => /^\s*refstorage\s*=\s*reftable\s*$/im.test(config);

export type Source = ReturnType<typeof makeStandIn>;

/** `real` is a git folder of the box's. `refsFrom` is a worktree's, for the refs that are that worktree's alone. */
export function makeStandIn({ volumes, mirror, scratch }: Reading, real: string, refsFrom = real) {
  const find = (name: string) => locateFrom(volumes, real, name);
  const objects = find("objects");
  if (!objects || !isFolder(objects)) throw new Error("It has no folder of objects.");
  const config = smallText(find("config"));
  const objectFormat = readObjectFormat(config);
  const isReftable = usesReftable(config);

  const folder = mkdtempSync(`${scratch}/source-`);
  for (const name of ["objects/info", "info", "logs/refs"]) mkdirSync(`${folder}/${name}`, { recursive: true });
  writeFileSync(`${folder}/HEAD`, "ref: refs/heads/.invalid\n");
  writeFileSync(
    `${folder}/config`,
    "[core]\nrepositoryformatversion = 1\nbare = true\ncommitGraph = false\nmultiPackIndex = false\n" +
      "untrackedCache = false\nsplitIndex = false\nsafecrlf = false\nlooseCompression = 1\n" +
      `[extensions]\nobjectformat = ${objectFormat}\n${isReftable ? "refstorage = reftable\n" : ""}` +
      "[pack]\nuseBitmaps = false\n",
  );
  // The objects of uncommitted files are written to the stand-in, unless the mirror has them already.
  symlinkSync(objects, `${folder}/box-objects`);
  writeFileSync(`${folder}/objects/info/alternates`, `${folder}/box-objects\n${mirror}/objects\n`);
  for (const name of isReftable ? ["reftable"] : ["packed-refs", "refs", "logs/refs/stash"]) {
    const target = locateFrom(volumes, refsFrom, name);
    const isUsable = name.startsWith("ref") ? isFolder(target) : lstatIfAny(target)?.isFile();
    if (target && isUsable) symlinkSync(target, `${folder}/${name}`);
  }
  if (!lstatIfAny(`${folder}/refs`)) mkdirSync(`${folder}/refs`);
  for (const name of ["info/exclude", "info/attributes"]) writeFileSync(`${folder}/${name}`, readStart(find(name)));
  return {
    folder,
    real,
    objects,
    objectFormat,
    isReftable,
    /** The commits at which a shallow clone's history stops. */
    shallow: smallText(find("shallow")).match(/^[0-9a-f]{40,64}$/gm) ?? [],
    ask: async (...args: string[]) => (await boundedGit([`--git-dir=${folder}`, ...args])).toString(),
  };
}
