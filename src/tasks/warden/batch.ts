// Writing a thousand files would stop the warden for seconds, and a crash would leave some of them. So many new tasks
// are first stored in one file, and get their own one at a time.
import { rmSync } from "node:fs";
import { setImmediate as letOthersRun } from "node:timers/promises";
import * as z from "zod";
import type { journalFiles } from "../../journal/files.ts";
import { errorMessage } from "../../lib/failure.ts";
import { defineRecord } from "../../lib/record.ts";
import { loadRecord, type ReportDamage, saveRecord } from "../../lib/state-file.ts";
import { type Task, taskRecord, taskSchema } from "../task.ts";

export const taskBatchRecord = defineRecord({
  name: "The record of tasks that were being added",
  schema: z.object({ format: z.literal(1), tasks: z.array(taskSchema) }),
  next: "Look at `walledbox task list`, and add any that are missing again.",
});

/** `filedIds` are the tasks that have had a file of their own, which is then the newer. */
export function openBatch(files: ReturnType<typeof journalFiles>, filedIds: Set<string>, report: ReportDamage) {
  const left = loadRecord(taskBatchRecord, files.taskBatch, report)?.tasks;
  const unfiled = new Map(left?.flatMap((task) => (filedIds.has(task.id) ? [] : [[task.id, task] as const])));
  let isStored = left !== undefined;
  let filing = Promise.resolve();

  async function fileAll(): Promise<void> {
    try {
      for (const [id, task] of unfiled) {
        saveRecord(taskRecord, files.task(id), task);
        unfiled.delete(id);
        await letOthersRun();
      }
      rmSync(files.taskBatch, { force: true });
      isStored = false;
    } catch (error) {
      console.error(`${taskRecord.name} cannot be written: ${errorMessage(error)}`);
    }
  }

  return {
    /** Whoever writes a task's own file takes it out of here. */
    unfiled,
    /** Gives whether the disk took them. */
    add(tasks: Task[]): boolean {
      try {
        saveRecord(taskBatchRecord, files.taskBatch, { tasks: [...unfiled.values(), ...tasks] });
      } catch {
        return false;
      }
      isStored = true;
      for (const task of tasks) unfiled.set(task.id, task);
      return true;
    },
    /** Resolves when each has its own file, or the disk has refused one. */
    file(): Promise<void> {
      if (isStored) filing = filing.then(fileAll);
      return filing;
    },
  };
}
