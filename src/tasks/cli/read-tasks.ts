// These work on a stopped box too.
import type { Engine } from "../../engine/client.ts";
import { JOURNAL, readWardenRecord } from "../../journal/cli/read-journal.ts";
import { type Task, taskIdSchema, taskRecord } from "../task.ts";
import { noSuchTask, type TaskList, taskListRecord } from "../task-list.ts";

export const isTaskId = (text: string) => taskIdSchema.safeParse(text).success;

export async function readTaskList(engine: Engine, box: string): Promise<TaskList> {
  return (await readWardenRecord(engine, box, taskListRecord, JOURNAL.taskList)) ?? { format: 1, tasks: [] };
}

export async function findTask(engine: Engine, box: string, id: string): Promise<Task | undefined> {
  return isTaskId(id) ? readWardenRecord(engine, box, taskRecord, JOURNAL.task(id)) : undefined;
}

export async function readTask(engine: Engine, box: string, id: string): Promise<Task> {
  const task = await findTask(engine, box, id);
  if (!task) throw noSuchTask(id);
  return task;
}
