// The warden's store of tasks: a file for each, and the list that is derived from them.
import { mkdirSync, readdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { journalFiles } from "../../journal/files.ts";
import { errorMessage, usageFailure } from "../../lib/failure.ts";
import { listRecords, loadRecord, openStateFile, type ReportDamage, saveRecord } from "../../lib/state-file.ts";
import { type Draft, newTask } from "../new-task.ts";
import { isFinished, type Task, taskRecord } from "../task.ts";
import {
  MAX_LISTED_FINISHED_TASKS,
  MAX_UNFINISHED_TASKS,
  noSuchTask,
  type TaskRow,
  taskListRecord,
  toRow,
} from "../task-list.ts";
import { openBatch } from "./batch.ts";

/** More new tasks than this are stored as a batch. */
const MAX_FILED_AT_ONCE = 20;
const SAVE_AGAIN_MS = 10_000;

export type Queue = ReturnType<typeof openQueue>;

/** `before` is undefined for a new task. */
type Listener = (task: Task, before: Task | undefined) => void;

function listed(rows: TaskRow[]): TaskRow[] {
  const finished = rows.filter(({ state }) => isFinished(state)).sort((a, b) => a.since.localeCompare(b.since));
  const left = new Set(finished.slice(0, -MAX_LISTED_FINISHED_TASKS));
  return rows.filter((row) => !left.has(row)).sort((a, b) => a.position - b.position);
}

export function openQueue(folder: string, report: ReportDamage) {
  const files = journalFiles(folder);
  mkdirSync(files.tasks, { recursive: true });
  const list = openStateFile(taskListRecord, files.taskList, { tasks: [] }, () => {});
  // A damaged record keeps its name, so its id is not given again. The draft that a crash leaves is no record.
  const numbers = readdirSync(files.tasks).map((name) => Number(/^t(\d+)\.json(\.damaged)?$/.exec(name)?.[1] ?? 0));
  const batch = openBatch(files, new Set(numbers.map((number) => `t${number}`)), report);
  for (const id of batch.unfiled.keys()) numbers.push(Number(id.slice(1)));
  let lastNumber = numbers.reduce((most, number) => Math.max(most, number), 0);
  /** What a full disk refused. It is tried again with each change, and on a timer. */
  const unsaved = new Map<string, Task>();
  const listeners: Listener[] = [];

  const rows = () => list.get().tasks;
  function relist(tasks: Task[], without: string[] = []): void {
    const replaced = new Set([...without, ...tasks.map(({ id }) => id)]);
    list.change({ tasks: listed([...rows().filter(({ id }) => !replaced.has(id)), ...tasks.map(toRow)]) });
  }

  function find(id: string): Task | undefined {
    const task = unsaved.get(id) ?? batch.unfiled.get(id) ?? loadRecord(taskRecord, files.task(id), report);
    if (!task && rows().some((row) => row.id === id)) relist([], [id]);
    return task;
  }

  function get(id: string): Task {
    const task = find(id);
    if (!task) throw noSuchTask(id);
    return task;
  }

  function store(tasks: Task[]): void {
    for (const task of tasks) unsaved.set(task.id, task);
    try {
      for (const [id, task] of unsaved) {
        saveRecord(taskRecord, files.task(id), task);
        unsaved.delete(id);
        batch.unfiled.delete(id);
      }
    } catch (error) {
      console.error(`${taskRecord.name} cannot be written: ${errorMessage(error)}`);
    }
    relist(tasks);
    void batch.file();
  }

  function refuseOverLimit(more: number): void {
    const unfinished = rows().filter(({ state }) => !isFinished(state)).length;
    if (unfinished + more <= MAX_UNFINISHED_TASKS) return;
    throw usageFailure(
      `A box holds at most ${MAX_UNFINISHED_TASKS} unfinished tasks. It has ${unfinished}, so there is no room for ${more} more.`,
      "Accept, reject or cancel some first.",
    );
  }

  const stored = listRecords(files.tasks).flatMap((path) => {
    const task = loadRecord(taskRecord, path, report);
    return task ? [toRow(task)] : [];
  });
  list.change({ tasks: listed([...stored, ...[...batch.unfiled.values()].map(toRow)]), heldBecause: undefined });
  void batch.file();
  setInterval(() => unsaved.size > 0 && store([]), SAVE_AGAIN_MS).unref();

  return {
    /** In the queue's order. */
    rows,
    find,
    get,
    refuseOverLimit,
    /** Adds all of them or none, at the end of the queue. */
    add(drafts: Draft[]): Task[] {
      // The task of `run` is never refused.
      const queued = drafts.filter(({ source }) => source.type !== "run");
      if (queued.length > 0) refuseOverLimit(queued.length);
      const last = rows().at(-1)?.position ?? 0;
      const tasks = drafts.map((draft, index) => newTask(draft, `t${++lastNumber}`, last + index + 1, new Date()));
      if (tasks.length > MAX_FILED_AT_ONCE && batch.add(tasks)) relist(tasks);
      else store(tasks);
      void batch.file();
      for (const task of tasks) for (const listener of listeners) listener(task, undefined);
      return tasks;
    },
    /** The one way to change a task. There is no await between the reading and the writing. */
    change(id: string, change: (task: Task, now: Date) => Task): Task {
      const before = get(id);
      const task = change(before, new Date());
      if (isDeepStrictEqual(task, before)) return before;
      if (isFinished(before.state) && !isFinished(task.state) && task.source.type !== "run") refuseOverLimit(1);
      store([task]);
      for (const listener of listeners) listener(task, before);
      return task;
    },
    /** Resolves when every task that was added can be read from its file. */
    filed: batch.file,
    onChange: (listener: Listener) => void listeners.push(listener),
    heldBecause: () => list.get().heldBecause,
    setHeldBecause: (heldBecause: string | undefined) => list.change({ heldBecause }),
    /** By id. They last until the task next changes. */
    setRowHolds(reasons: Map<string, string>): void {
      const isSame = (row: TaskRow) => row.heldBecause === reasons.get(row.id);
      if (!rows().every(isSame))
        list.change({ tasks: rows().map((row) => (isSame(row) ? row : { ...row, heldBecause: reasons.get(row.id) })) });
    },
    /** False while the disk refuses a change. */
    isSaved: () => unsaved.size === 0,
  };
}
