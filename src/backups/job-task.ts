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
/** Where it has the folder of the box's layer. No snapshot holds /run, so this hides nothing of an image. */
export const LAYER_IN_JOB = "/run/layer";

const task = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });
const reserveBytes = z.number();

export const jobTaskSchema = z.discriminatedUnion("type", [
  // Reports "ready" for the pause to begin, and again for it to end. The second answer is an `Instant`.
  task("save-volumes", {
    layerFolder: z.string().optional(),
    parent: snapshotSchema.optional(),
    isLive: z.boolean(),
    reserveBytes,
    budgetBytes: z.number(),
  }),
  // Reports "ready" if the folder can be used, and compares it with the image once it is answered.
  task("compare-layer", { layerFolder: z.string(), image: z.string() }),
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
  task("repair-git", { subject: subjectSchema, id: checkpointIdSchema }),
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

export type Saved = { id: string; files: number; bytes: number; storedBytes: number };

const imageFileSchema = z.object({
  path: z.string(),
  base64: z.string(),
  uid: z.number(),
  gid: z.number(),
  mode: z.number(),
  mtimeMs: z.number(),
});
export type ImageFile = z.output<typeof imageFileSchema>;

const layerChangesSchema = z.object({
  deleted: z.array(z.string()),
  packages: z.array(z.string()),
  strays: z.array(z.string()),
  /** Files that are saved even though they are the image's own. */
  imageFiles: z.array(imageFileSchema),
});
export type LayerChanges = z.output<typeof layerChangesSchema>;

/** A folder of both the layer and the image. `untouched` are the names that only the image has, and `witnesses` a few of them. */
const sharedFolderSchema = z.object({
  path: z.string(),
  identity: z.string(),
  untouched: z.array(z.string()),
  witnesses: z.array(z.string()),
});
export type SharedFolder = z.output<typeof sharedFolderSchema>;

export const layerComparisonSchema = layerChangesSchema.extend({ folders: z.array(sharedFolderSchema) });
export type LayerComparison = z.output<typeof layerComparisonSchema>;

/** What the warden knows of a snapshot once its pause has ended well. */
export const instantSchema = z.object({
  facts: snapshotSchema.pick({
    id: true,
    time: true,
    reason: true,
    good: true,
    image: true,
    pauseSeconds: true,
    volumesSeconds: true,
  }),
  layer: layerChangesSchema.optional(),
});
export type Instant = z.output<typeof instantSchema>;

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
