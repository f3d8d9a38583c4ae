import * as z from "zod";
import { classifyPath, isSystemPath, isWithin } from "./places.ts";
import type { LayerFacts } from "./snapshot.ts";

/** A part of a saved layer. A new container's layer is put together from one or two of these. */
export const selectionSchema = z.union([
  z.object({ part: z.enum(["all", "system", "data", "settings"]) }),
  z.object({ part: z.enum(["only", "except"]), path: z.string() }),
]);
export type Selection = z.output<typeof selectionSchema>;

export const ACCOUNT_FILES = ["passwd", "group", "shadow", "gshadow"] as const;

// Accounts are merged instead. The rest describes the old programs, and installing the new ones writes it again.
const NOT_SETTINGS = [
  ...ACCOUNT_FILES.flatMap((name) => [name, `${name}-`]),
  ...["ld.so.cache", "ld.so.preload", "alternatives", "ssl/certs/ca-certificates.crt", "ca-certificates.conf"],
].map((name) => `/etc/${name}`);

function holds(selection: Selection, path: string): boolean {
  switch (selection.part) {
    case "all":
      return true;
    case "system":
      return isSystemPath(path);
    case "data":
      return !isSystemPath(path);
    case "settings":
      return isWithin(path, "/etc") && !NOT_SETTINGS.some((other) => isWithin(path, other));
    case "only":
      return isWithin(path, selection.path);
    case "except":
      return !isWithin(path, selection.path);
  }
}

/** Says which of a layer's entries to unpack. A hard link brings the entry that has its content. */
export function entryFilter(selection: Selection, { links }: LayerFacts): (path: string) => boolean {
  const targets = new Set(links.flatMap(([link, target]) => (holds(selection, link) ? [target] : [])));
  const isOnTheWay = (path: string) => selection.part === "only" && isWithin(selection.path, path);
  return (path) =>
    path !== "/" && classifyPath(path) === "layer" && (holds(selection, path) || isOnTheWay(path) || targets.has(path));
}

/** The image's paths to delete before the entries are unpacked. */
export function listDeletions(selection: Selection, { deleted }: LayerFacts): string[] {
  return deleted.flatMap((path) => {
    if (path === "/" || classifyPath(path) !== "layer") return [];
    // A folder that was deleted around the path that is put back.
    if ("path" in selection && isWithin(selection.path, path)) return selection.part === "only" ? [selection.path] : [];
    return holds(selection, path) ? [path] : [];
  });
}
