// Decides the names that the box's work has in the owner's checkout. A plain name is where the box has it now, and
// anything else that was ever mirrored or pulled has a date. Names that are not a branch's begin with "@".
import { checkoutsOf, type RepositoryState } from "../../box-state.ts";
import {
  checkoutLabel,
  commitLabel,
  DATED,
  datedName,
  escapeDates,
  isTooLong,
  listOtherTips,
  type Refs,
} from "../../ref-names.ts";

export const isBranch = (name: string) => !name.startsWith("@");
const isTag = (name: string) => name.startsWith("@tags/");
export const isUncommitted = (name: string) => /^@(worktree-[^/]+-)?(uncommitted|staged)$/.test(name);
export const uncommittedName = (worktree: string | undefined) => `@${checkoutLabel(worktree, "uncommitted")}`;

/** For a ref of the mirror's, without the prefix of its repository. Undefined if it is not to be pulled. */
function nameInCheckout(ref: string): string | undefined {
  const [, kind, name = ""] = /^(heads|tags|work)\/(.+)/s.exec(ref) ?? [];
  if (kind === "heads") return name.replace(/^@/, "%40");
  return kind && `@${kind === "tags" ? "tags/" : ""}${name}`;
}

export const nameOfBoxRef = (ref: string) => nameInCheckout(escapeDates(ref).replace(/^refs\/(?=heads|tags)/, ""));

function renamed(refs: Iterable<[string, string]>, rename: (ref: string) => string | undefined): Refs {
  const named: Refs = new Map();
  for (const [ref, tip] of refs) {
    const name = rename(ref);
    if (name) named.set(name, tip);
  }
  return named;
}

export const listHeld = (mirrorRefs: Refs) => renamed(mirrorRefs, nameInCheckout);

/** What the box has now, in the order in which it is shown. */
export function listCurrent(state: RepositoryState): Refs {
  const isCheckedOut = ([ref]: [string, string]) => Number(ref === state.checkout.branch);
  const current = renamed(
    Object.entries(state.refs).sort((a, b) => isCheckedOut(b) - isCheckedOut(a)),
    nameOfBoxRef,
  );
  for (const [label, tip] of listOtherTips(state)) current.set(`@${label}`, tip);
  for (const [at, { commit }] of state.stashes.entries()) current.set(`@stash-${at}`, commit);
  for (const { name, staged, uncommitted, isStagedApart } of checkoutsOf(state)) {
    if (uncommitted) current.set(uncommittedName(name), uncommitted);
    if (staged && isStagedApart) current.set(`@${checkoutLabel(name, "staged")}`, staged);
  }
  return new Map([...current].sort(([a], [b]) => Number(isTag(a)) - Number(isTag(b))));
}

const foldersOf = (name: string) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));

/** Where the file system ignores case, two names that differ only in case would be one file. */
export function tellCasesApart(current: Refs): Refs {
  const seen = new Set<string>();
  const sorted = [...current.keys()].sort();
  const twins = new Set(sorted.filter((name) => seen.size === seen.add(name.toLowerCase()).size));
  return renamed(current, (name) => (twins.has(name) ? `${name}%${sorted.indexOf(name)}` : name));
}

/** Packed refs can have names that no file can, and one such name would keep all the others from being written. */
export function withWritableNames(current: Refs): Refs {
  const isUnwritable = (name: string) => isTooLong(name) || foldersOf(name).some((folder) => current.has(folder));
  return new Map([...current].map(([name, tip]) => [isUnwritable(name) ? `@${commitLabel(tip)}` : name, tip]));
}

type Facts = {
  current: Refs;
  /** What the mirror holds. */
  held: Refs;
  /** What the checkout has from earlier pulls. */
  before: Refs;
  /** Whether one of the current refs leads to a tip. */
  isReached(tip: string): boolean;
  isAncestor(earlier: string, tip: string): Promise<boolean>;
  now: Date;
};

/** Leaves room for a date in a file's name. */
const MAX_DATED_LENGTH = 200;

/** All the refs that the checkout is to have. */
export async function planRefs({ current, held, before, isReached, isAncestor, now }: Facts): Promise<Refs> {
  const wanted = new Map(current);
  const isUsed = (name: string) => wanted.has(name) || before.has(name);
  const kept = new Set<string>();
  const datedFirst = [...before].sort(([a], [b]) => Number(DATED.test(b)) - Number(DATED.test(a)));

  for (const [name, tip] of [...datedFirst, ...held]) {
    const undated = name.replace(DATED, "");
    const base = current.has(undated) ? undated : undated.replaceAll("%2F", "/");
    const present = current.get(base);
    if (present === tip) continue;
    // The slashes of a/b are spelled out where there is also a ref a.
    const stem = foldersOf(undated).some(isUsed) ? undated.replace(/(?<!^@tags)\//g, "%2F") : undated;
    const fits = Buffer.byteLength(stem.split("/").at(-1) ?? "") <= MAX_DATED_LENGTH;
    // A branch or a tag is worth keeping for its name. Anything else is kept only for its commits.
    const hasName = fits && (isBranch(name) || isTag(name));
    const key = hasName ? `${base} ${tip}` : tip;
    if (kept.has(key) || (!hasName && isReached(tip))) continue;
    if (isBranch(name) && present && isReached(tip) && (await isAncestor(tip, present))) continue;
    kept.add(key);

    const own = `${stem}${name.slice(undated.length)}`;
    const canKeepDate = name !== undated && !wanted.has(own) && (before.get(own) ?? tip) === tip;
    const short = fits ? stem : `@${commitLabel(tip)}`;
    wanted.set(canKeepDate && fits ? own : datedName(short, now, isUsed), tip);
  }
  return wanted;
}
