// What the owner can ask of the queue. The warden checks every request, so that all its clients get the same rules.
// Tasks are read from the warden's files (cli/read-tasks.ts), which works on a stopped box too.
import * as z from "zod";
import { defineMethod } from "../lib/rpc.ts";
import { limitsSchema, repeatSchema, taskIdSchema, taskSchema } from "./task.ts";
import { rowSchema } from "./task-list.ts";

const { shape: limit } = limitsSchema;

/** In this and in an edit, null removes a setting, and a field that is left out stays as it is. */
const limitChangesSchema = z.object({
  budgetUsd: limit.budgetUsd.nullable(),
  until: limit.until.nullable(),
  maxSessions: limit.maxSessions.nullable(),
});
export type LimitChanges = z.output<typeof limitChangesSchema>;

export const addRequestSchema = taskSchema
  .pick({ title: true, branch: true, base: true, after: true, check: true, model: true, limits: true, repeat: true })
  .extend(taskSchema.pick({ agent: true, provider: true, critic: true }).shape)
  .extend({
    /** One attempt is added for each. Each is AGENT[:MODEL]. */
    agents: z.array(z.string()).min(1),
  })
  .partial()
  .extend({ from: z.union([z.object({ texts: z.array(z.string()).min(1) }), z.object({ issue: z.int().min(1) })]) });
export type AddRequest = z.output<typeof addRequestSchema>;

const editSchema = z.object({
  title: z.string().optional(),
  text: z.string().optional(),
  branch: z.string().optional(),
  base: z.string().nullish(),
  after: taskIdSchema.nullish(),
  /** "" means no check, and null the box's. */
  check: z.string().nullish(),
  agent: taskSchema.shape.agent.nullable(),
  provider: taskSchema.shape.provider.nullable(),
  model: z.string().nullish(),
  /** "" means no critic, and null the box's. */
  critic: z.string().nullish(),
  limits: limitChangesSchema.optional(),
  repeat: repeatSchema.optional(),
});
export type Edit = z.output<typeof editSchema>;

const placeSchema = z.union([
  z.enum(["first", "last"]),
  z.object({ before: taskIdSchema }),
  z.object({ after: taskIdSchema }),
]);
export type Place = z.output<typeof placeSchema>;

const id = taskIdSchema;
const ids = z.array(taskIdSchema).min(1);
const limits = limitChangesSchema.optional();

/** If one of several tasks refuses the change, none is changed. */
export const changeRequestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("cancel"), ids }),
  // `seenCommit` is the newest commit of the diff that the owner read, or null if that had none.
  z.object({ type: z.literal("accept"), ids, seenCommit: z.string().nullish() }),
  z.object({ type: z.literal("retry"), ids, limits }),
  z.object({ type: z.literal("reject"), id, reason: z.string().optional() }),
  z.object({ type: z.literal("revise"), id, text: z.string(), limits }),
  z.object({ type: z.literal("answer"), id, text: z.string(), limits }),
  z.object({ type: z.literal("move"), id, place: placeSchema }),
  z.object({ type: z.literal("edit"), id, edit: editSchema }),
]);
export type ChangeRequest = z.output<typeof changeRequestSchema>;

export const changedSchema = z.object({
  /** Rows, because whole records might not fit in a reply. */
  tasks: z.array(rowSchema),
  /** What the owner should know, although the request succeeded. */
  warnings: z.array(z.string()),
  /** False if the disk refused the change, which then lasts only as long as the warden does. */
  isSaved: z.boolean(),
});
export type Changed = z.output<typeof changedSchema>;

const plannedCheckSchema = z.object({ command: z.string(), commandFrom: z.enum(["task", "box", "guess"]) });
export type PlannedCheck = z.output<typeof plannedCheckSchema>;

const addedSchema = changedSchema.extend({
  /** The whole record, if one task was added. */
  task: taskSchema.optional(),
  /** Null if there is none. It is left out if the box could not be asked. */
  plannedCheck: plannedCheckSchema.nullish(),
  /** AGENT[:MODEL], if it will have one. */
  plannedCritic: z.string().optional(),
});
export type Added = z.output<typeof addedSchema>;

/** Adds all of the tasks or none. */
export const ADD_TASKS = defineMethod("add-tasks", addRequestSchema, addedSchema);
export const CHANGE_TASKS = defineMethod("change-tasks", changeRequestSchema, changedSchema);

// A warden from before tasks had agents would drop those fields in silence. It refuses these names.
export const ADD_AGENT_TASKS = { ...ADD_TASKS, name: "add-agent-tasks" };
export const CHANGE_AGENT_TASKS = { ...CHANGE_TASKS, name: "change-agent-tasks" };
