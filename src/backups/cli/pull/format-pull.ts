// What `pull` prints. Names and subjects come from the box, so each is kept to one line of bounded length.
import { counted, plainLine, shortened, someNames, tableLines } from "../../../lib/plain-text.ts";
import { DATED } from "../../ref-names.ts";
import type { PulledRef } from "./describe-refs.ts";
import type { Pulled, PulledRepository } from "./pull-work.ts";

const MAX_REFS = 50;
const MAX_LEFT = 50;

const safe = (text: string) => plainLine(shortened(text, 200));
const andMore = (count: number, noun: string) => (count > 0 ? [`and ${counted(count, `more ${noun}`)}`] : []);
const indented = (lines: string[]) => lines.map((line) => `    ${line}`);

function formatDiffstat(diffstat: PulledRef["diffstat"]): string[] {
  if (!diffstat) return diffstat === null ? ["The files could not be compared."] : [];
  const { files, fileCount, added, removed } = diffstat;
  const rows = files.map((file) => [
    shortened(file.path, 100),
    file.added === null ? "| binary" : `| +${file.added} -${file.removed}`,
  ]);
  return [
    ...tableLines(rows),
    ...andMore(fileCount - files.length, "file"),
    `${counted(fileCount, "file")} changed, +${added} -${removed}`,
  ];
}

function formatRef({ ref, commit, change, isRewritten, commits = [], commitCount = 0, diffstat }: PulledRef): string[] {
  const what = DATED.test(ref) ? "kept" : isRewritten ? "rewritten" : change;
  const subjects = commits.map(({ id, subject }) => `${id.slice(0, 7)} ${safe(subject)}`);
  return [
    `${what}  ${safe(ref)}  ${commit.slice(0, 12)}`,
    ...indented([...subjects, ...andMore(commitCount - commits.length, "commit"), ...formatDiffstat(diffstat)]),
  ];
}

export function formatChanges({ path, refs, removed }: PulledRepository): string[] {
  // Every submodule has refs, and most have nothing that the owner lacks.
  const changed = refs.filter(
    ({ change, commitCount }) => change !== "none" && !(path && change === "new" && commitCount === 0),
  );
  const gone = removed.filter((ref) => !DATED.test(ref));
  return [
    ...changed.slice(0, MAX_REFS).flatMap(formatRef),
    ...andMore(changed.length - MAX_REFS, "ref"),
    ...(gone.length > 0 ? [`gone  ${someNames(gone)}`] : []),
  ];
}

export function formatLeft({ left, leftCount }: Pick<Pulled, "left" | "leftCount">): string[] {
  if (leftCount === 0) return [];
  const shown = left.toSorted((a, b) => Number(b.isError ?? 0) - Number(a.isError ?? 0)).slice(0, MAX_LEFT);
  const named = shown.map(({ path, reason }) => `${safe(path)}, because ${plainLine(shortened(reason, 400))}`);
  return ["Left behind:", ...indented([...named, ...andMore(leftCount - shown.length, "item")])];
}

export function formatPull(
  { repositories, lfsObjects, left, leftCount }: Pulled,
  remote: string,
  isFresh: boolean,
): string[] {
  const checkout = repositories[0]?.checkout;
  const lines = repositories.flatMap((repository) => {
    const changes = formatChanges(repository);
    if (repository.path === "" || changes.length === 0) return changes;
    const where = repository.checkout === checkout ? ", which you have not checked out" : "";
    return [`In the submodule ${safe(repository.path)}${where}:`, ...indented(changes)];
  });
  if (lfsObjects > 0) lines.push(`${counted(lfsObjects, "Git LFS object")} copied.`);
  const nothing = lines.length > 0 ? "" : isFresh ? "Nothing is new. " : "Nothing is new in the mirror. ";
  for (const { folder, ref, files, fileCount } of repositories.flatMap(({ uncommitted }) => uncommitted)) {
    lines.push(
      `Not committed in ${safe(folder ?? "the box")}: ${someNames(files, fileCount)}. Fetched as ${safe(ref)}.`,
    );
  }
  if (leftCount > 0)
    lines.push(...formatLeft({ left, leftCount }), "You can copy files out of the box with `walledbox cp`.");
  return [...lines, `${nothing}The box's branches are under ${remote}/ in ${checkout}.`];
}

export function toJson({ repositories, ...rest }: Pulled, remote: string) {
  const [own, ...submodules] = repositories;
  const refs = own?.refs.toSorted((a, b) => (a.ref < b.ref ? -1 : 1)) ?? [];
  const isOther = ({ ref }: PulledRef) => ref.startsWith(`${remote}/@`);
  return {
    branches: refs.filter((ref) => !isOther(ref)),
    otherRefs: refs.filter(isOther),
    removed: own?.removed ?? [],
    uncommitted: own?.uncommitted ?? [],
    submodules,
    ...rest,
  };
}
