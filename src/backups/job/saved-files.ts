import { posix } from "node:path";
import * as z from "zod";
import { toLatin1 } from "../../lib/latin1.ts";
import { readLines, tryParseJson } from "../../lib/lines.ts";
import { ODD } from "../late-changes.ts";
import type { Snapshot } from "../snapshot.ts";
import { createComparison, limitListing, MAX_ENTRIES, stampOf, volumeOf, walk } from "./listing.ts";
import { resticOutput } from "./restic.ts";

/** restic tries each of its patterns on each file. */
const MAX_FOLDERS = 300;
const TYPES: Record<string, string> = { file: "f", dir: "d", symlink: "l", fifo: "p", chardev: "c", dev: "b" };

const nodeSchema = z.object({ path: z.string(), type: z.string(), inode: z.number().default(0), ctime: z.string() });

/**
 * What restic really saved, unless that is too much to hold. A listing of the box would not do, since a folder can be
 * moved away and back.
 */
export async function listSaved(id: string) {
  const [stamps, withOddNames] = [new Map<string, string>(), new Set<string>()];
  const fits = limitListing();
  for await (const line of readLines(resticOutput(["ls", "--json", id]), 1024 * 1024)) {
    const node = nodeSchema.safeParse(tryParseJson(line)).data;
    if (!node) continue;
    if (!fits(toLatin1(node.path))) return undefined;
    const [folder, type] = [posix.dirname(node.path), TYPES[node.type] ?? "?"];
    if (node.path.includes(ODD)) {
      if (!folder.includes(ODD)) withOddNames.add(toLatin1(folder));
      continue;
    }
    const fraction = (/\.(\d+)/.exec(node.ctime)?.[1] ?? "").padEnd(9, "0");
    const changed = `${Math.floor(Date.parse(node.ctime) / 1000)}.${fraction}`;
    stamps.set(toLatin1(node.path), stampOf({ type, inode: node.inode, changed }));
  }
  return { stamps, withOddNames: [...withOddNames] };
}

/** The largest folders under `root` in which nothing has changed since the snapshot, as restic's patterns. */
export async function findUnchangedFolders(root: string, { volumes, settledAt, files }: Snapshot): Promise<string[]> {
  if (!settledAt || files > MAX_ENTRIES) return [];
  const saved = await listSaved(volumes);
  if (!saved) return [];
  const comparison = createComparison(saved.stamps, Date.parse(settledAt));
  const sizes = new Map<string, number>();
  const fits = limitListing();
  try {
    await walk(root, { isLive: false }, (entry) => {
      if (!fits(entry.path)) throw new RangeError("There are too many files to compare.");
      comparison.see(entry);
      const folder = posix.dirname(entry.path);
      sizes.set(folder, (sizes.get(folder) ?? 0) + 1);
    });
  } catch {
    // A wrecked box must still be restored.
    return [];
  }
  const { paths, replaced } = comparison.finish(volumeOf);
  const changed = new Set(["/", ...paths]);
  // What is gone has no entry of its own.
  for (const path of replaced)
    for (let each = posix.dirname(path); !changed.has(each); each = posix.dirname(each)) changed.add(each);
  const tops = new Map<string, number>();
  for (const [folder, size] of sizes) {
    if (changed.has(folder)) continue;
    let top = folder;
    while (!changed.has(posix.dirname(top))) top = posix.dirname(top);
    // Any other name would have to be escaped, and is simply restored.
    if (/^[\w./@+-]+$/.test(top)) tops.set(top, (tops.get(top) ?? 0) + size);
  }
  return [...tops]
    .sort(([, one], [, other]) => other - one)
    .slice(0, MAX_FOLDERS)
    .map(([top]) => top);
}
