// Saves the container's own files from the folder in which the engine keeps them, so that the image is never read.
// As with the volumes, they are read while the box runs, and the pause is for what has changed since.

import { packTar } from "modern-tar";
import { fromLatin1, toLatin1 } from "../../lib/latin1.ts";
import { pickEntries, TAR_END, type TarEntry, tarEntries, withoutRecords } from "../../lib/tar-entries.ts";
import type { ImageFile, Saved } from "../job-task.ts";
import { ODD } from "../late-changes.ts";
import { classifyPath } from "../places.ts";
import { tooManyFiles } from "./layer-changes.ts";
import { limitLength } from "./length-limit.ts";
import { createComparison, type Entry, isSettled, limitListing, packPaths, stampOf, walk } from "./listing.ts";
import { openTar, savedTar, saveTar } from "./restic.ts";

/** Times that differ in each container would have the same files stored again. Other attributes are the engine's. */
const isUnwanted = (key: string) =>
  /^[ac]time$|^SCHILY\.xattr\.(?!security\.capability$|user\.(?!overlay\.))/.test(key);
const SOME_FILES_CHANGED = [1, 2];

async function listLayer(root: string, isLive: boolean, visit: (entry: Entry) => void): Promise<void> {
  const fits = limitListing();
  await walk(root, { isLive, isSkipped: (path) => classifyPath(path) !== "layer" }, (entry) => {
    if (!fits(entry.path)) throw tooManyFiles();
    // The overlay marks a deletion with a device.
    if (entry.type !== "c" && classifyPath(entry.path) === "layer") visit(entry);
  });
}

async function* packImageFiles(files: ImageFile[]): AsyncGenerator<Buffer> {
  const entries = files.map(({ path, base64, mtimeMs, ...rights }) => {
    const body = Buffer.from(base64, "base64");
    return { header: { name: path.slice(1), size: body.length, mtime: new Date(mtimeMs), ...rights }, body };
  });
  yield entries.length > 0 ? Buffer.from(await packTar(entries)) : TAR_END;
}

/** Like `beginVolumes`. The last function takes the files of the image that are to be saved as well. */
export async function beginLayer(root: string, budgetBytes: number, settledMs: number) {
  const tar = openTar();
  const written: Pick<TarEntry, "path" | "kind" | "target">[] = [];
  async function* entriesOf(chunks: AsyncIterable<Buffer>, onEntry: (entry: TarEntry) => void = () => {}) {
    const count = limitLength(budgetBytes);
    for await (const entry of tarEntries(chunks)) {
      if (entry.kind === "device") continue;
      count(entry.path, entry.size);
      onEntry(entry);
      written.push({ path: entry.path, kind: entry.kind, target: entry.target });
      yield withoutRecords(entry.head, isUnwanted);
      yield* entry.body();
    }
  }

  // A name that is not UTF-8 could not be told from another in the tar, so it waits for the pause.
  const listed = new Map<string, Entry>();
  await listLayer(root, true, (entry) => {
    const isWorthReading = entry.type === "d" || isSettled(entry, settledMs);
    if (isWorthReading && !fromLatin1(entry.path).includes(ODD)) listed.set(entry.path, entry);
  });
  const stamps = new Map<string, string>();
  const early = packPaths(root, [...listed.keys()].sort(), ["--ignore-failed-read"], SOME_FILES_CHANGED);
  await tar.add(
    entriesOf(early, ({ path, kind, records }) => {
      const entry = listed.get(toLatin1(path));
      const [seconds, fraction = ""] = (records.get("ctime") ?? "").split(".");
      const isAsListed = entry?.changed === `${seconds}.${fraction.padEnd(9, "0")}`;
      const isSameKind = (kind === "folder") === (entry?.type === "d");
      stamps.set(toLatin1(path), entry && isAsListed && isSameKind ? stampOf(entry) : kind === "folder" ? "d" : "?");
    }),
  );
  listed.clear();
  const earlyCount = written.length;

  return async () => {
    const comparison = createComparison(stamps, settledMs);
    await listLayer(root, false, comparison.see);
    const { paths, replaced } = comparison.finish(() => "");
    await tar.add(entriesOf(packPaths(root, paths, [])));

    return async (imageFiles: ImageFile[]): Promise<Saved & { links: [string, string][] }> => {
      await tar.add(entriesOf(packImageFiles(imageFiles)));
      await tar.add([TAR_END]);
      const whole = await tar.finish();
      // A folder may be in a tar twice, and has to come before what is in it.
      const readAgain = new Set(paths);
      const isCurrent = written.map(({ path, kind }, index) => {
        const isStale = replaced.has(toLatin1(path)) || (kind !== "folder" && readAgain.has(toLatin1(path)));
        return index >= earlyCount || !isStale;
      });
      let index = 0;
      const saved = isCurrent.includes(false)
        ? await saveTar(pickEntries(savedTar(whole.id), () => isCurrent[index++] === true))
        : { ...whole, storedBytes: 0 };
      const kept = written.filter((_, each) => isCurrent[each]);
      return {
        ...saved,
        files: kept.filter(({ kind }) => kind === "file").length,
        storedBytes: whole.storedBytes + saved.storedBytes,
        links: kept.flatMap(({ kind, path, target }): [string, string][] =>
          kind === "hard-link" ? [[path, target]] : [],
        ),
      };
    };
  };
}
