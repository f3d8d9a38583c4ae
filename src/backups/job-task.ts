// A job gets its task as its argument. Its standard input and output carry data, and it reports on standard error,
// in lines of JSON. It ends when its input does, so that none outlives whoever started it.
import * as z from "zod";
import { failureSchema } from "../box/step-event.ts";
import { checkpointIdSchema, checkpointOrderSchema, subjectSchema } from "../undo/checkpoint-id.ts";
import { taskWorkSchema } from "../undo/task-work.ts";
import { boxStateSchema, objectIdSchema, refNameSchema } from "./box-state.ts";
import { selectionSchema } from "./layer-selection.ts";
import { digestSchema, snapshotIdSchema, snapshotSchema } from "./snapshot.ts";

/** Where a job has the box's volumes. */
export const BOX_IN_JOB = "/box";

const task = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });
const reserveBytes = z.number();

export const jobTaskSchema = z.discriminatedUnion("type", [
  // Reports "ready" when all that can be done ahead is done, then waits for a line before it reads the volumes.
  task("save-volumes", {
    parent: snapshotSchema.optional(),
    isLive: z.boolean(),
    reserveBytes,
    budgetBytes: z.number(),
  }),
  // Takes a line with the engine's list of changes, then the container's export.
  task("save-layer", { draft: snapshotSchema, hasLayer: z.boolean(), reserveBytes, budgetBytes: z.number() }),
  task("save-image", { image: digestSchema, reserveBytes }),
  task("catalog", {}),
  task("send-image", { image: digestSchema }),
  task("plan-layer", { snapshot: snapshotSchema, selection: selectionSchema }),
  task("send-layer", { snapshot: snapshotSchema, selection: selectionSchema }),
  task("carry-accounts", { snapshot: snapshotSchema }),
  task("find-in-volumes", { snapshot: snapshotSchema, path: z.string() }),
  task("restore-volumes", { snapshot: snapshotSchema, path: z.string() }),
  task("tidy", { drop: z.array(snapshotIdSchema) }),
  task("verify", { share: z.string() }),
  task("send-archive", { description: z.string() }),
  task("take-archive", {}),
  task("mirror", { reserveBytes, budgetBytes: z.number(), checkpoints: z.array(checkpointOrderSchema).optional() }),
  // Takes the rest of its request as its input.
  task("diff", { subject: subjectSchema.optional(), work: taskWorkSchema.optional() }),
  task("plan-undo", { subject: subjectSchema }),
  task("mend", { subject: subjectSchema, id: checkpointIdSchema }),
  task("undo", { subject: subjectSchema, id: checkpointIdSchema }),
  task("plan-undo-task", { work: taskWorkSchema }),
  task("undo-task", { work: taskWorkSchema }),
  task("bring-back-task", { work: taskWorkSchema, saved: objectIdSchema }),
  // Takes its questions as its input.
  task("check-branches", {}),
  task("serve-mirror", {}),
  task("read-mirror", { commits: z.array(objectIdSchema).default([]) }),
  task("send-lfs", { ids: z.array(objectIdSchema) }),
]);
export type JobTask = z.output<typeof jobTaskSchema>;
export type TaskOf<Type extends JobTask["type"]> = Extract<JobTask, { type: Type }>;

export const jobReportSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("progress"), text: z.string() }),
  // `sent` counts the bytes of output. The job stays until all have arrived, or the engine might drop the last.
  z.object({ type: z.literal("done"), value: z.unknown().optional(), sent: z.number() }),
  z.object({ type: z.literal("failure"), failure: failureSchema }),
]);
export type JobReport = z.output<typeof jobReportSchema>;

export const savedSchema = z.object({
  id: digestSchema,
  files: z.number(),
  bytes: z.number(),
  storedBytes: z.number(),
});
export type Saved = z.output<typeof savedSchema>;

export const catalogSchema = z.object({ snapshots: z.array(snapshotSchema), images: z.array(digestSchema) });
export type Catalog = z.output<typeof catalogSchema>;

export const mirrorContentsSchema = z.object({
  refs: z.array(z.tuple([refNameSchema, objectIdSchema])),
  state: boxStateSchema.optional(),
  /** If commits were given, those that are in the box's history, and that history's first commits. */
  shared: z.array(objectIdSchema),
});
export type MirrorContents = z.output<typeof mirrorContentsSchema>;

export const layerPlanSchema = z.object({
  deletions: z.array(z.string()),
  packages: z.array(z.string()),
  strays: z.array(z.string()),
});
export type LayerPlan = z.output<typeof layerPlanSchema>;

const renumberingSchema = z.array(z.tuple([z.number(), z.number()]));
export const accountsSchema = z.object({
  /** The merged files of /etc, by name. */
  files: z.record(z.string(), z.string()),
  /** The ids that the fresh image's accounts had there, and the ids that they have now. */
  users: renumberingSchema,
  groups: renumberingSchema,
});
export type Accounts = z.output<typeof accountsSchema>;

/** What is done in a fresh container before a saved layer is unpacked into it. */
export type Preparation = { deletions: string[]; accounts?: Accounts };

/** The first file of an archive. It is a description, and holds no wall. */
export const ARCHIVE_DESCRIPTION = "walledbox-archive.json";
