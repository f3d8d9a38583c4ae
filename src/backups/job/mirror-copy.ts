// Copies one of the box's repositories into the mirror, and gives every commit that was read a ref there.
import { writeFileSync } from "node:fs";
import { posix } from "node:path";
import { type CheckoutState, checkoutsOf, NO_FILES, type RepositoryState } from "../box-state.ts";
import { commitLabel, isBranchOrTag, listOtherTips, mirrorPrefix, type Refs, refsUnder } from "../ref-names.ts";
import { smallText } from "./mirror-files.ts";
import { findFailing, git, gitSucceeds, listRefs, missingFrom } from "./mirror-git.ts";
import { copyPartialHistory, hasPromisorPack } from "./mirror-partial.ts";
import { planMirror } from "./mirror-plan.ts";
import type { Found } from "./mirror-repositories.ts";
import type { Reading, Source } from "./mirror-source.ts";

const FAILS_CHECKS = "objects are missing or fail git's checks";

/** Resolves to the tips that could not be copied. */
async function copyObjects(mirror: string, source: Source, wanted: string[], before: Refs): Promise<Set<string>> {
  const held = new Set(before.values());
  const tips = [...new Set(wanted)].filter((tip) => !held.has(tip));
  if (tips.length === 0) return new Set();
  // The box cannot cut short a history that the mirror has whole.
  const ownEnds = smallText(`${mirror}/shallow`).split("\n").filter(Boolean);
  const shallow = [...new Set([...ownEnds, ...(await missingFrom(mirror, source.shallow))])];
  if (shallow.length > 0) writeFileSync(`${source.folder}/shallow`, `${shallow.join("\n")}\n`);
  // Nor can it leave objects out of a mirror that began with all of them.
  const isPartial = hasPromisorPack(before.size === 0 ? source.objects : `${mirror}/objects`);
  const transfer = { mirror, source: source.folder, objectFormat: source.objectFormat, held: [...held], shallow };
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--update-shallow"];
  const copy = (some: string[]) =>
    isPartial ? copyPartialHistory(transfer, some) : git(mirror, [...fetch, "--stdin", source.folder], some);
  return new Set(await findFailing(tips, copy));
}

/** Writes the refs, and gives those that git would not take. */
function writeRefs(mirror: string, updates: Refs, before: Refs): Promise<[string, string][]> {
  const line = ([ref, tip]: [string, string]) => `${before.has(ref) ? "update" : "create"} ${ref} ${tip}`;
  const write = (some: [string, string][]) => git(mirror, ["update-ref", "--stdin"], some.map(line));
  return findFailing([...updates], write, { left: Number.POSITIVE_INFINITY });
}

const listFileCommits = (state: RepositoryState) =>
  checkoutsOf(state).flatMap(({ staged, uncommitted }) => [staged, uncommitted].filter((id) => id !== null));

/** The refs that move only forward, with the names that they would have for the workspace's own repository. */
export function listTips(state: RepositoryState, pinned: string[] = []): Refs {
  const byId = (kind: string, ids: string[]) => ids.map((id) => [`${kind}-${id.slice(0, 12)}`, id] as const);
  const others = [
    ...listOtherTips(state),
    ...byId(
      "stash",
      state.stashes.map(({ commit }) => commit),
    ),
    ...byId("commit", pinned),
  ];
  return new Map([
    ...Object.entries(state.refs).filter(([ref]) => isBranchOrTag(ref)),
    ...others.map(([label, tip]) => [`refs/work/${label}`, tip] as const),
  ]);
}

/** The state must name nothing that the mirror lacks. What is taken out of it is reported. */
function without(bad: Set<string>, state: RepositoryState, { left }: Reading): RepositoryState {
  const isBad = (id: string | null) => id !== null && bad.has(id);
  const leave = (path: string, whose: string) => left.push({ path, reason: `${whose} ${FAILS_CHECKS}`, isError: true });
  function checked<T extends CheckoutState & { name?: string }>(checkout: T): T {
    const { commit, staged, uncommitted, autostash } = checkout;
    if (![commit, staged, uncommitted, autostash].some(isBad)) return checkout;
    const path = checkout.name === undefined ? state.path || "." : (checkout.folder ?? checkout.name);
    leave(path, isBad(commit) ? "its HEAD's" : "its uncommitted files'");
    return {
      ...checkout,
      ...NO_FILES,
      commit: isBad(commit) ? null : commit,
      autostash: isBad(autostash) ? null : autostash,
    };
  }
  for (const [at, { commit }] of state.stashes.entries())
    if (isBad(commit)) leave(posix.join(state.path, `stash@{${at}}`), "its");
  for (const tip of state.unnamed?.filter(isBad) ?? []) leave(posix.join(state.path, tip), "its");
  const refs = Object.entries(state.refs);
  return {
    ...state,
    refs: Object.fromEntries(refs.filter(([, tip]) => !isBad(tip))),
    refused: [...state.refused, ...refs.filter(([, tip]) => isBad(tip)).map(([ref]) => ref)],
    ...(state.unnamed && { unnamed: state.unnamed.filter((tip) => !isBad(tip)) }),
    stashes: state.stashes.filter(({ commit }) => !isBad(commit)),
    checkout: checked(state.checkout),
    worktrees: state.worktrees.map(checked),
  };
}

/** `pinned` are commits of a submodule that its parent's history names. They may be at none of its refs. */
export async function copyRepository(reading: Reading, { source, state: read }: Found, pinned: string[]) {
  const { mirror } = reading;
  const [before, prefix] = [await listRefs(mirror), mirrorPrefix(read.path)];
  const bad = await copyObjects(mirror, source, [...listTips(read).values(), ...listFileCommits(read)], before);
  const state = without(bad, read, reading);
  // Those that the submodule's own refs lead to need no ref, and nor do those that the box never had.
  const absent = new Set(await missingFrom(source.folder, pinned));
  const loose = await missingFrom(
    mirror,
    pinned.filter((id) => !absent.has(id)),
  );
  const badPins = await copyObjects(mirror, source, loose, before);
  for (const id of badPins)
    reading.left.push({ path: `${read.path} ${id}`, reason: `its ${FAILS_CHECKS}`, isError: true });

  const tips = listTips(
    state,
    loose.filter((id) => !badPins.has(id)),
  );
  const follows = (tip: string, earlier: string) => gitSucceeds(mirror, ["merge-base", "--is-ancestor", earlier, tip]);
  const plan = await planMirror(tips, refsUnder(before, prefix, "refs/"), follows, new Date());
  const unwritten = await writeRefs(mirror, refsUnder(plan.updates, "refs/", prefix), before);
  // A tip whose name git would not take, such as one that a date makes too long, is still kept.
  const kept: Refs = new Map([
    ...listFileCommits(state).map((id) => [`refs/kept/${id}`, id] as const),
    ...unwritten.map(([, id]) => [`${prefix}work/${commitLabel(id)}`, id] as const),
  ]);
  const fresh = [...kept].filter(([ref]) => !before.has(ref));
  if (fresh.length > 0)
    await git(
      mirror,
      ["update-ref", "--stdin"],
      fresh.map(([ref, id]) => `create ${ref} ${id}`),
    );
  const updated = [...plan.updates.keys()].filter(
    (ref) => isBranchOrTag(ref) && !unwritten.some(([name]) => name === ref),
  );
  return { state, plan, updated: updated.length, hasGrown: plan.updates.size + fresh.length > 0 };
}
