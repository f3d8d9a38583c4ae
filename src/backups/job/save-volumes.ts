// restic reads the volumes while the box runs. The pause is only for finding and reading what has changed since.

import { existsSync } from "node:fs";
import { posix } from "node:path";
import { packTar } from "modern-tar";
import { DATA_VOLUMES } from "../../box/volumes.ts";
import { fromLatin1 } from "../../lib/latin1.ts";
import { TAR_END } from "../../lib/tar-entries.ts";
import type { TaskOf } from "../job-task.ts";
import { LATE_NOTES, type LateNotes } from "../late-changes.ts";
import { type Snapshot, STORE } from "../snapshot.ts";
import { limitLength } from "./length-limit.ts";
import {
  changedSince,
  createComparison,
  findsAny,
  isSettled,
  MAX_ENTRIES,
  packPaths,
  volumeOf,
  walk,
} from "./listing.ts";
import { backUp, openTar, restic } from "./restic.ts";
import { listSaved } from "./saved-files.ts";

const SOME_FILES_UNREAD = 3;
const MAX_PATTERNS = 100;

/** At most MAX_PATTERNS of restic's patterns, which match these paths and perhaps others. */
function coveringPatterns(paths: string[]): string[] {
  let patterns = new Set(paths.map((path) => path.replace(/[^\w./-]+/g, "*")));
  const up = (path: string) => (path.lastIndexOf("/") > 0 ? posix.dirname(path) : path);
  while (patterns.size > MAX_PATTERNS) patterns = new Set([...patterns].map(up));
  return [...patterns];
}

/**
 * restic does not read a file whose times are as in the parent. But one that was being written through mmap while it
 * was read may have changed since with no new time. Gives a parent without such files, if one can be made.
 */
async function withoutUnsettled(id: string, unsettled: string[]): Promise<string | undefined> {
  if (unsettled.length === 0) return id;
  const excludes = coveringPatterns(unsettled).map((pattern) => `--exclude=${pattern}`);
  const said = await restic(["rewrite", ...excludes, id]).catch(() => "");
  return (
    /^saved new snapshot ([0-9a-f]+)$/m.exec(said)?.[1] ?? (/^no snapshots were modified$/m.test(said) ? id : undefined)
  );
}

/** Refuses volumes that are too long to read. Gives restic's snapshot whose files need not be read again. */
async function survey(root: string, { parent, budgetBytes }: Task): Promise<string | undefined> {
  // Earlier versions did not guard against mmap, so what they saved is read once more.
  const isUsable = parent?.settledAt && existsSync(`${STORE.repository}/snapshots/${parent.volumes}`);
  const [fromMs, untilMs] = isUsable ? [Date.parse(parent.settledAt ?? ""), Date.parse(parent.time) + 1] : [0, 0];
  const unsettled: string[] = [];
  const count = limitLength(budgetBytes);
  const tests = ["-type", "f", "(", "-size", "+1M", ...(isUsable ? ["-o", ...changedSince(fromMs)] : []), ")"];
  await walk(root, { isLive: true, tests }, (entry) => {
    count(fromLatin1(entry.path), entry.size);
    if (!isSettled(entry, fromMs) && isSettled(entry, untilMs)) unsettled.push(entry.path);
  });
  return isUsable ? withoutUnsettled(parent.volumes, unsettled) : undefined;
}

async function* packLateChanges(root: string, paths: string[], notes: LateNotes): AsyncGenerator<Buffer> {
  const body = Buffer.from(JSON.stringify(notes));
  const first = await packTar([{ header: { name: LATE_NOTES, size: body.length, mtime: new Date(0) }, body }]);
  yield Buffer.from(first).subarray(0, -TAR_END.length);
  yield* packPaths(root, paths, ["--sparse", "--hard-dereference", "--pax-option=delete=atime,delete=ctime"]);
}

type Task = Pick<TaskOf<"save-volumes">, "parent" | "isLive" | "budgetBytes">;
type SavedVolumes = Pick<Snapshot, "volumes" | "lateChanges" | "files" | "bytes" | "storedBytes">;

/**
 * Does all that can be done ahead. The function that it gives is for the pause, and gives in turn a function for
 * the rest of the work. `settledMs` is from `settle`.
 */
export async function beginVolumes(root: string, task: Task, settledMs: number) {
  let isWhole = true;
  const pass = (parent: string | undefined, allow: number[] = []) =>
    backUp([parent ? `--parent=${parent}` : "--force", ...DATA_VOLUMES], {
      cwd: root,
      allow,
      onErrorOutput: () => {
        isWhole = false;
      },
    });
  const result = ({ id, ...sizes }: Awaited<ReturnType<typeof pass>>): SavedVolumes => ({ volumes: id, ...sizes });
  const clockOffset = () => Date.now() - performance.now();
  const firstOffset = clockOffset();
  async function hasChanged(isLive: boolean): Promise<boolean> {
    // A clock that was set back would stamp a new change as an old one.
    const isUnsure = !isWhole || clockOffset() < firstOffset - 500;
    return isUnsure || (await findsAny(root, isLive, changedSince(settledMs)));
  }

  const parent = await survey(root, task);
  if (!task.isLive) {
    return async () => {
      const saved = result(await pass(parent));
      return async () => saved;
    };
  }
  const live = await pass(parent, [SOME_FILES_UNREAD]);

  /** For a list that is too long to compare here. */
  async function passAgain() {
    const unsettled: string[] = [];
    await walk(root, { isLive: false, tests: changedSince(settledMs) }, ({ type, path }) => {
      if (type === "f") unsettled.push(path);
    });
    const saved = result(await pass(await withoutUnsettled(live.id, unsettled)));
    return async () => ({ ...saved, storedBytes: saved.storedBytes + live.storedBytes });
  }
  if (live.files > MAX_ENTRIES) return passAgain;

  async function prepare() {
    const saved = await listSaved(live.id);
    return saved && { tar: openTar(), ...saved };
  }
  // A box that was at rest until now most likely stays so.
  const wasAtRest = !(await hasChanged(true));
  const early = wasAtRest ? undefined : await prepare();
  return async (): Promise<() => Promise<SavedVolumes>> => {
    if (wasAtRest && !(await hasChanged(false))) return async () => result(live);
    const prepared = wasAtRest ? await prepare() : early;
    if (!prepared) return passAgain();
    const { tar, stamps, withOddNames } = prepared;
    const comparison = createComparison(stamps, settledMs);
    const count = limitLength(task.budgetBytes);
    const now = { files: 0, bytes: 0 };
    await walk(root, { isLive: false }, (entry) => {
      if (comparison.see(entry)) count(fromLatin1(entry.path), entry.size);
      if (entry.type !== "f") return;
      now.files++;
      now.bytes += entry.size;
    });
    const { paths, replaced, links } = comparison.finish(volumeOf);
    const tops = [...replaced].filter((path) => !replaced.has(posix.dirname(path)));
    await tar.add(packLateChanges(root, paths, { replaced: tops, withOddNames, links }));
    return async () => {
      const late = await tar.finish();
      return { volumes: live.id, lateChanges: late.id, ...now, storedBytes: live.storedBytes + late.storedBytes };
    };
  };
}
