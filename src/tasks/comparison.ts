// One task, tried by several agents. Each attempt is a task of its own, and all have the same `comparison`.
import type { Changes, FileChange } from "../undo/changes.ts";
import { describeAgent, describeCritique, describeState } from "./describe.ts";
import { isFinished, type Task } from "./task.ts";
import { type TaskRow, toRow } from "./task-list.ts";
import { inState } from "./transitions.ts";

export const MAX_ATTEMPTS = 8;

type Compared = Pick<TaskRow, "id" | "comparison">;

/** In the order in which they were added, with the task itself. It is empty for a task that is not compared. */
export function attemptsWith<Row extends Compared>({ comparison }: Compared, rows: Row[]): Row[] {
  const attempts = comparison === undefined ? [] : rows.filter((row) => row.comparison === comparison);
  return attempts.sort((a, b) => Number(a.id.slice(1)) - Number(b.id.slice(1)));
}

export const otherAttempts = <Row extends Compared>(task: Compared, rows: Row[]) =>
  attemptsWith(task, rows).filter(({ id }) => id !== task.id);

/** The attempts that end because `chosen` was accepted. One that the owner has retried since is left alone. */
export const listPassedOver = (chosen: Compared & Pick<TaskRow, "since">, rows: TaskRow[]) =>
  otherAttempts(chosen, rows).filter(({ state, since }) => !isFinished(state) && since <= chosen.since);

export function passedOver(task: Task, chosen: string, now: Date): Task {
  const ending = { reason: "not-chosen", text: `${chosen} was accepted in its place.` } as const;
  return { ...inState(task, task.state === "review" ? "rejected" : "cancelled", now), ending, question: undefined };
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const filesIn = ({ parts }: Changes) => parts.flatMap(({ files }) => files);

function describeAttempt(task: Task, changes: Changes) {
  const row = toRow(task);
  const files = filesIn(changes);
  const lengthsMs = task.sessions.map(
    ({ startedAt, endedAt = startedAt }) => Date.parse(endedAt) - Date.parse(startedAt),
  );
  return {
    ...row,
    agentText: describeAgent(row),
    stateText: describeState({ ...row, criticVerdict: undefined }),
    checkText: task.verification?.result.replace("-", " ") ?? "not run",
    criticText: task.verification?.critique && describeCritique(task),
    /** How often its check has sent it back. */
    failedChecks: task.messages.filter(({ type }) => type === "check").length,
    /** The length of its finished sessions. */
    workedMs: sum(lengthsMs),
    commits: sum(changes.parts.map(({ commits }) => commits.count)),
    files: files.length,
    hasMoreFiles: changes.parts.some(({ hasMoreFiles }) => hasMoreFiles),
    added: sum(files.map(({ added }) => added ?? 0)),
    removed: sum(files.map(({ removed }) => removed ?? 0)),
  };
}

const isSameResult = (one: FileChange, other: FileChange | undefined) =>
  one.id === other?.id && one.mode === other.mode && one.oldPath === other.oldPath;

export type Comparison = ReturnType<typeof compareAttempts>;
/** `sameAs` is the first attempt that left the file just so. */
export type FileResult = Pick<FileChange, "status" | "added" | "removed"> & { sameAs?: string };

/** Each of `files` has a result for each attempt, which is null if that one left the file alone. */
export function compareAttempts(work: { task: Task; changes: Changes }[]) {
  const byPath = work.map(({ changes }) => new Map(filesIn(changes).map((file) => [file.path, file])));
  const paths = [...new Set(byPath.flatMap((files) => [...files.keys()]))].sort();
  const resultsFor = (path: string) =>
    byPath.map((files, index): FileResult | null => {
      const file = files.get(path);
      if (!file) return null;
      const twin = byPath.slice(0, index).findIndex((earlier) => isSameResult(file, earlier.get(path)));
      return { status: file.status, added: file.added, removed: file.removed, sameAs: work[twin]?.task.id };
    });
  return {
    attempts: work.map(({ task, changes }) => describeAttempt(task, changes)),
    files: paths.map((path) => ({ path, results: resultsFor(path) })),
  };
}
