// How refs are named in the mirror, and in the owner's checkout.
import { compactTime } from "../lib/plain-text.ts";
import { shortHash } from "../lib/short-hash.ts";
import { checkoutsOf, type RepositoryState } from "./box-state.ts";

export type Refs = Map<string, string>;

export const DATED = /@\d{8}-\d{6}$/;
const MAX_PART_LENGTH = 150;
export const MAX_REF_BYTES = 500;
/** A file's name has 255 bytes, and git adds ".lock" to it. */
const MAX_FILE_NAME_BYTES = 250;

export const isTooLong = (ref: string) =>
  Buffer.byteLength(ref) > MAX_REF_BYTES ||
  ref.split("/").some((part) => Buffer.byteLength(part) > MAX_FILE_NAME_BYTES);

/** The name for a tip that cannot have its own. */
export const commitLabel = (id: string) => `commit-${id.slice(0, 12)}`;

/** `name@DATE`. Two tips can be set aside within one second, so it takes the first second that is free. */
export function datedName(name: string, now: Date, isTaken: (name: string) => boolean): string {
  for (let ms = now.getTime(); ; ms += 1000) {
    const dated = `${name}@${compactTime(ms)}`;
    if (!isTaken(dated)) return dated;
  }
}

/** A dated name is walledbox's own. One of the box's could make a rewrite look like old news. */
export const escapeDates = (ref: string) => ref.replace(/@(?=\d{8}-\d{6}(\/|$))/g, "%40");

/** Any text, as one part of a ref's name. */
export function refPart(text: string): string {
  const part = text.replace(/[^\w-]/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
  return part.length <= MAX_PART_LENGTH ? part : `${part.slice(0, MAX_PART_LENGTH)}-${shortHash(text)}`;
}

/** What takes the place of `refs/` in the mirror's names for a repository's refs. */
export const mirrorPrefix = (path: string) => (path === "" ? "refs/" : `refs/modules/${refPart(path)}/`);

/** The refs under `prefix`, with `replacement` in its place. */
export function refsUnder(refs: Refs, prefix: string, replacement = ""): Refs {
  const found = [...refs].filter(([ref]) => ref.startsWith(prefix));
  return new Map(found.map(([ref, tip]) => [`${replacement}${ref.slice(prefix.length)}`, tip]));
}

export const isBranchOrTag = (ref: string) => /^refs\/(heads|tags)\//.test(ref);

/** The name for something of one checkout, such as `detached`. */
export const checkoutLabel = (worktree: string | undefined, what: string) =>
  worktree === undefined ? what : `worktree-${refPart(worktree)}-${what}`;

const otherRefLabel = (ref: string) => `ref-${refPart(ref.slice("refs/".length))}`;

/** The commits that are on no branch or tag, apart from stashes and uncommitted files, each with a name. */
export function listOtherTips(repository: RepositoryState): Refs {
  const tips: Refs = new Map();
  for (const [ref, tip] of Object.entries(repository.refs)) if (!isBranchOrTag(ref)) tips.set(otherRefLabel(ref), tip);
  for (const tip of repository.unnamed ?? []) tips.set(commitLabel(tip), tip);
  for (const { name, branch, commit, autostash } of checkoutsOf(repository)) {
    if (commit && !(branch && branch in repository.refs)) tips.set(checkoutLabel(name, "detached"), commit);
    if (autostash) tips.set(checkoutLabel(name, "autostash"), autostash);
  }
  return tips;
}

export const REF_FORMAT = "--format=%(refname) %(objectname)";

export function parseRefs(listed: string): Refs {
  return new Map([...listed.matchAll(/^([^ \n]+) (\w+)$/gm)].map(([, ref = "", id = ""]) => [ref, id]));
}
