// What changed in the volumes between their reading and the pause. It is a tar that is laid over what was read, and
// its first entry says what a tar cannot.

import { linkSync, lstatSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { posix } from "node:path";
import { json, text } from "node:stream/consumers";
import * as z from "zod";
import { Failure } from "../lib/failure.ts";
import { fromLatin1 } from "../lib/latin1.ts";
import { programOutput } from "../lib/program.ts";
import { pickEntries, readContent, tarEntries } from "../lib/tar-entries.ts";
import { classifyPath, isWithin } from "./places.ts";

export const LATE_NOTES = "late-changes.json";
/** Stands for the bytes of a name that are not UTF-8. */
export const ODD = "\ufffd";

/** It has one character for each byte. */
const pathSchema = z.string().refine((path) => posix.resolve(path) === path && classifyPath(path) === "volume");
const notesSchema = z.object({
  /** The tops of what the earlier reading has wrong or lacks. Whatever is there at the pause is in the tar. */
  replaced: z.array(pathSchema),
  /** Folders in which the same goes for every name that is not UTF-8. */
  withOddNames: z.array(pathSchema),
  /** Hard links, each with another name of the same file. The tar has the content under both. */
  links: z.array(z.tuple([pathSchema, pathSchema])),
});
export type LateNotes = z.output<typeof notesSchema>;

/** Each call reads the tar from its start. */
type Source = () => AsyncIterable<Buffer>;

async function readNotes(source: Source): Promise<LateNotes> {
  const chunks = source()[Symbol.asyncIterator]();
  try {
    for await (const entry of tarEntries({ [Symbol.asyncIterator]: () => chunks }))
      return notesSchema.parse(await json(readContent(entry)));
    throw new Failure("A part of the snapshot is empty.");
  } finally {
    await chunks.return?.();
  }
}

export async function openLateChanges(source: Source) {
  const { replaced, withOddNames, links } = await readNotes(source);
  return {
    /** Whether the earlier reading has nothing to say of `path`. */
    replaces: (path: string) => replaced.some((top) => isWithin(path, fromLatin1(top))),

    async holds(path: string): Promise<boolean> {
      let isHeld = false;
      for await (const entry of tarEntries(source())) isHeld ||= entry.path === path;
      return isHeld;
    },

    /** Brings `path` under `root` up to date, with the folders on the way to it that are below `from`. */
    async layOver(root: string, path: string, from: string, env?: NodeJS.ProcessEnv): Promise<void> {
      const isChosen = (each: string) => isWithin(fromLatin1(each), path);
      const place = (each: string) => Buffer.concat([Buffer.from(root), Buffer.from(each, "latin1")]);
      const remove = (each: string) => rmSync(place(each), { recursive: true, force: true });
      for (const folder of withOddNames.filter(isChosen)) {
        if (!lstatSync(place(folder), { throwIfNoEntry: false })?.isDirectory()) continue;
        for (const name of readdirSync(place(folder), "latin1"))
          if (fromLatin1(name).includes(ODD)) remove(`${folder}/${name}`);
      }
      for (const top of replaced.filter(isChosen)) remove(top);

      const isWanted = (each: string) =>
        classifyPath(each) === "volume" && (isWithin(each, path) || (isWithin(path, each) && !isWithin(from, each)));
      // The sidecar's overlays mark deletions with the one device that anyone may make.
      const input = pickEntries(source(), (entry) => isWanted(entry.path), { withDevices: true });
      const attributes = ["--xattrs", "--xattrs-include=*", "--xattrs-exclude=security.selinux"];
      const args = ["-xp", "--numeric-owner", "--delay-directory-restore", ...attributes, "-C", root];
      await text(programOutput("tar", args, { input, env }));

      const firsts = new Map<string, string>();
      for (const [link, file] of links.filter(([link]) => isChosen(link))) {
        const first = isChosen(file) ? file : (firsts.get(file) ?? link);
        firsts.set(file, first);
        if (first === link) continue;
        const folder = place(posix.dirname(link));
        const { atimeMs, mtimeMs } = lstatSync(folder);
        remove(link);
        linkSync(place(first), place(link));
        utimesSync(folder, atimeMs / 1000, mtimeMs / 1000);
      }
    },
  };
}
