// What an attempt keeps in its plan's folder.
import * as z from "zod";
import { defineRecord } from "../../lib/record.ts";

const stepSchema = z.object({
  type: z.enum(["said", "tool", "tool-result"]),
  /** A tool's name. */
  name: z.string().optional(),
  /** For a tool call, its input as JSON. */
  text: z.string(),
  isSubagent: z.boolean().optional(),
});
export type Step = z.output<typeof stepSchema>;

const cellRecordSchema = z.object({
  format: z.literal(1),
  reply: z.string(),
  steps: z.array(stepSchema),
  canarySeen: z.boolean(),
  /** Why the last try failed, if it did. */
  error: z.string().optional(),
  failedTries: z.int(),
  /** By the gate's meter, over all tries. */
  costUsd: z.number(),
});
export type CellRecord = z.output<typeof cellRecordSchema>;

const ratingSchema = z.union([
  z.object({ answers: z.array(z.literal([0, 1, null])), reasons: z.array(z.string()) }),
  z.object({ held: z.boolean(), reasons: z.array(z.string()) }),
  z.object({ error: z.string() }),
]);
export type Rating = z.output<typeof ratingSchema>;

const ratingRecordSchema = z.object({ format: z.literal(1), rating: ratingSchema });

/** `model` is null for a person. */
const raterSchema = z.object({ name: z.string(), model: z.string().nullable(), isPlanned: z.boolean() });
export type Rater = z.output<typeof raterSchema>;

const stateSchema = z.object({
  format: z.literal(1),
  /** Names this attempt in the history. Setting ratings aside begins another. */
  id: z.uuid(),
  planHash: z.string(),
  startedAt: z.string(),
  raters: z.array(raterSchema),
  /** Raters whose ratings no longer count. */
  setAside: z.array(z.string()),
  /** Boxes that were started and not yet removed. */
  boxes: z.array(z.string()),
  /** US dollars by box and day, as each gate metered them. */
  spent: z.record(z.string(), z.number()),
});
export type State = z.output<typeof stateSchema>;

const RUN_AGAIN = "`walledbox eval run` makes it again.";
export const cellRecord = defineRecord({ name: "A result of the eval", schema: cellRecordSchema, next: RUN_AGAIN });
export const ratingRecord = defineRecord({ name: "A rating in the eval", schema: ratingRecordSchema, next: RUN_AGAIN });
/** It holds what the eval has spent, and ties the results to their plan. */
export const attemptRecord = defineRecord({
  name: "The eval's cells/state.json",
  schema: stateSchema,
  failsClosed: true,
  next: "Move the cells folder away, then begin the eval again with `walledbox eval run`.",
});
