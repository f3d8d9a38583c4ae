// The list of tasks, which the warden derives from their records. Whatever shows many tasks reads this one file.

import * as z from "zod";
import { usageFailure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";
import { defineRecord } from "../lib/record.ts";
import { openQuestions, type Task, taskCostUsd, taskSchema } from "./task.ts";

export const MAX_UNFINISHED_TASKS = 2000;
/** An older one leaves the list, but keeps its record. */
export const MAX_LISTED_FINISHED_TASKS = 2000;
const MAX_DETAIL_LENGTH = 300;

export const rowSchema = taskSchema
  .pick({ id: true, title: true, source: true, state: true, position: true, createdAt: true, since: true })
  .extend(taskSchema.pick({ branch: true, baseCommit: true, after: true, limits: true, nextAt: true }).shape)
  .extend(
    taskSchema.pick({ question: true, ending: true, pullRequest: true, undelivered: true, hasWorktree: true }).shape,
  )
  .extend(taskSchema.pick({ agent: true, provider: true, model: true, critic: true, comparison: true }).shape)
  .extend({
    /** Why this task cannot start although others can: 'the provider "openai" needs a login'. */
    heldBecause: z.string().optional(),
    costUsd: z.number(),
    sessionCount: z.int(),
    checkResult: z.enum(["passed", "failed", "not-checked"]).optional(),
    criticVerdict: z.enum(["approved", "objected", "unavailable"]).optional(),
    summary: z.string().optional(),
    openQuestions: z.array(z.object({ number: z.int().optional(), time: z.string(), text: z.string() })).optional(),
  });
export type TaskRow = z.output<typeof rowSchema>;

const taskListSchema = z.object({
  format: z.literal(1),
  /** In the queue's order. */
  tasks: z.array(rowSchema),
  /** Why no queued task can start, if the queue itself is the cause: "it is outside the working hours". */
  heldBecause: z.string().optional(),
});
export type TaskList = z.output<typeof taskListSchema>;

export const taskListRecord = defineRecord({
  name: "The list of tasks",
  schema: taskListSchema,
  next: "No task is lost. Run `walledbox stop` and `walledbox start`, and the list is made again.",
});

export function toRow(task: Task): TaskRow {
  const short = (text: string | undefined) => text && shortened(text, MAX_DETAIL_LENGTH);
  const questions = openQuestions(task).map((each) => ({ ...each, text: short(each.text) }));
  return rowSchema.parse({
    ...task,
    question: short(task.question),
    ending: task.ending && { ...task.ending, text: short(task.ending.text) },
    undelivered: short(task.undelivered),
    costUsd: taskCostUsd(task),
    sessionCount: task.sessions.length,
    checkResult: task.verification?.result,
    criticVerdict: task.verification?.critique?.verdict,
    summary: short(task.claim),
    openQuestions: questions.length > 0 ? questions : undefined,
  });
}

export const noSuchTask = (id: string) =>
  usageFailure(`There is no task ${id}.`, "See the tasks with `walledbox task list --all`.");
