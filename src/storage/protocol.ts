import * as z from "zod";
import { PATHS } from "../box/paths.ts";
import { defineRecord } from "../lib/record.ts";
import { defineMethod } from "../lib/rpc.ts";

export const MAX_PATHS_TO_FREE = 100;

const storageRequestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("measure") }),
  z.object({ type: z.literal("free"), paths: z.array(z.string()).max(MAX_PATHS_TO_FREE) }),
]);
export type StorageRequest = z.output<typeof storageRequestSchema>;

const measurementSchema = z.object({
  measuredAt: z.string(),
  /** All that counts against the budget. */
  usedBytes: z.number(),
  /** The part of that in files which were deleted and are still open. */
  deletedOpenBytes: z.number(),
  /** The paths are the box's own words. */
  largest: z.array(z.object({ path: z.string(), bytes: z.number() })),
  /** What walledbox keeps about the box, outside its budget. */
  backupBytes: z.number(),
  logBytes: z.number(),
  /** The engine's disk at that time. */
  freeBytes: z.number(),
  /** Where the box's files outside its volumes are, which some engines tell only while it runs. */
  layerFolder: z.object({ container: z.string(), path: z.string() }).optional(),
});
export type Measurement = z.output<typeof measurementSchema>;

export const storageStatusSchema = z.object({
  measurement: measurementSchema.optional(),
  freeBytes: z.number().optional(),
  /** The box's size, at most once an hour, for the last month. */
  history: z.array(z.object({ time: z.string(), usedBytes: z.number() })).optional(),
  /** Why the watch stopped the box, until the owner starts it again. */
  stoppedBy: z.enum(["budget", "reserve"]).optional(),
});
export type StorageStatus = z.output<typeof storageStatusSchema>;

/** In the journal's folder, so that a stop outlasts the warden and `status` works without one. */
export const STORAGE_FILE = `${PATHS.journal}/storage.json`;
export const storageRecord = defineRecord({
  name: "The storage record",
  schema: storageStatusSchema.extend({ format: z.literal(1) }),
  next: "The box is measured again, and only the history of its size is lost.",
});

export const STORAGE = defineMethod("storage", storageRequestSchema, storageStatusSchema);
