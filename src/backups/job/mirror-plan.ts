// Decides where each of the box's refs goes in the mirror. No ref there ever moves but forward.
import type { MirrorReport } from "../protocol.ts";
import { DATED, datedName, escapeDates, type Refs } from "../ref-names.ts";

type Follows = (tip: string, earlier: string) => Promise<boolean>;

const USUAL_DEFAULTS = ["main", "master", "trunk"].map((name) => `refs/heads/${name}`);

/** The folders that a ref's file lies in, below refs/heads or refs/tags. */
function listParentFolders(ref: string): string[] {
  const parts = ref.split("/");
  return parts.slice(3).map((_, index) => parts.slice(0, index + 3).join("/"));
}

/** For a ref such as a/b, when the mirror has a ref a. */
function flattened(ref: string): string {
  const parts = ref.split("/");
  return `${parts.slice(0, 2).join("/")}/${parts.slice(2).join("%2F")}`;
}

export async function planMirror(own: Refs, mirror: Refs, follows: Follows, now: Date) {
  const box: Refs = new Map([...own].map(([ref, tip]) => [escapeDates(ref), tip]));
  const folders = new Set([...mirror.keys()].flatMap(listParentFolders));
  const dated = [...mirror.keys()].filter((ref) => DATED.test(ref)).sort();
  const updates: Refs = new Map();
  const rewritten: MirrorReport["rewritten"] = [];

  /** Moves `name` to `tip` if that is a step forward. A tag takes no step at all. */
  async function advances(name: string, tip: string): Promise<boolean> {
    // Two of the box's names can lead to one here, and the second must not replace the first.
    const held = updates.get(name) ?? mirror.get(name);
    if (held === tip) return true;
    if (held && (name.startsWith("refs/tags/") || !(await follows(tip, held)))) return false;
    updates.set(name, tip);
    return true;
  }

  for (const [ref, tip] of box) {
    const isUnderRef = listParentFolders(ref).some((folder) => mirror.has(folder));
    if (!isUnderRef && !folders.has(ref) && (await advances(ref, tip))) continue;
    const base = isUnderRef ? flattened(ref) : ref;
    // Work that goes on from a rewritten tip stays under that tip's name.
    const latest = dated.findLast((name) => name.replace(DATED, "") === base);
    if (latest && (await advances(latest, tip))) {
      rewritten.push({ ref, keptAs: latest, isNew: false });
      continue;
    }
    const keptAs = datedName(base, now, (name) => mirror.has(name) || updates.has(name));
    updates.set(keptAs, tip);
    rewritten.push({ ref, keptAs, isNew: true });
  }
  const deleted = [...mirror.keys()].filter((ref) => !box.has(ref) && !DATED.test(ref));
  return { updates, rewritten, deleted };
}

/** Chosen once, when the mirror first gets a branch, so that the box cannot later move it elsewhere. */
export function pickDefaultBranch(refs: Refs, head: string | undefined): string | undefined {
  return [...USUAL_DEFAULTS, head, ...refs.keys()].find((ref) => ref?.startsWith("refs/heads/") && refs.has(ref));
}
