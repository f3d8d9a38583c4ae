// Puts the Git LFS objects that the pulled commits point to in the owner's store.

import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { gitOutput, tryGitOutput } from "../../../checkout/git.ts";
import { splitLines } from "../../../lib/lines.ts";
import { readContent, tarEntries } from "../../../lib/tar-entries.ts";
import { findPointers, lfsObjectName, MAX_POINTER_BYTES, storeLfsObject } from "../../lfs.ts";
import type { Brought } from "./bring-refs.ts";
import { askGit, excluding } from "./owner-git.ts";

/** The ids travel in a job's argument. */
const IDS_AT_ONCE = 1000;
const BLOBS_AT_ONCE = 10_000;

/** Hands `take` a tar of those of the objects that the mirror has. */
export type SendLfs = (ids: string[], take: (tar: AsyncIterable<Buffer>) => Promise<void>) => Promise<void>;

const inGroups = <T>(items: T[], size: number) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

/** It looks at all that only the pulled refs have, so that a pull which was interrupted is completed by the next. */
async function listPointedTo({ folder, prefix, all, wanted }: Brought): Promise<string[]> {
  const remote = `refs/remotes/${prefix.split("/")[0]}/`;
  const own = [...all].filter(([ref]) => !ref.startsWith(remote)).map(([, tip]) => tip);
  const walk = [
    "rev-list",
    "--objects",
    "--no-object-names",
    `--filter=blob:limit=${MAX_POINTER_BYTES}`,
    "--missing=allow-any",
  ];
  const objects = await askGit(folder, [...walk, "--stdin"], [...wanted.values(), ...excluding(own)]);
  if (objects === "") return [];
  const kinds = await askGit(folder, ["cat-file", "--batch-check"], splitLines(objects));
  const ids = new Set<string>();
  for (const blobs of inGroups(kinds.match(/^\w+(?= blob \d{3,4}$)/gm) ?? [], BLOBS_AT_ONCE)) {
    const texts = (await askGit(folder, ["cat-file", "--batch"], blobs)).split(/^\w+ blob \d+\n/m);
    for (const text of texts) if (text.startsWith("version ")) for (const { id } of findPointers(text)) ids.add(id);
  }
  return [...ids];
}

/** Resolves to how many objects arrived, and to those that did not. */
export async function bringLfsObjects(brought: Brought, send: SendLfs, progress: (text: string) => void) {
  const pointedTo = await listPointedTo(brought);
  if (pointedTo.length === 0) return { count: 0, left: [] };
  const { folder } = brought;
  const storage = await tryGitOutput(folder, "config", "--type=path", "--get", "lfs.storage");
  const store = resolve(folder, await gitOutput(folder, "rev-parse", "--git-common-dir"), storage ?? "lfs");
  const missing = new Set(pointedTo.filter((id) => !existsSync(`${store}/${lfsObjectName(id)}`)));
  const wanted = missing.size;
  if (wanted > 0) progress("Copying Git LFS objects");
  for (const ids of inGroups([...missing], IDS_AT_ONCE)) {
    await send(ids, async (tar) => {
      for await (const entry of tarEntries(tar)) {
        const id = posix.basename(entry.path);
        if (missing.has(id) && (await storeLfsObject(store, id, readContent(entry)))) missing.delete(id);
      }
    });
  }
  const left = [...missing].map((id) => ({ path: `Git LFS object ${id}`, reason: "the mirror does not have it" }));
  return { count: wanted - missing.size, left };
}
