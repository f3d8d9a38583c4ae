// What an attempt keeps in its plan's folder.
import * as z from "zod";
import { FORMAT } from "../../lib/format.ts";

const format = z.literal(FORMAT);

const stepSchema = z.object({
  type: z.enum(["said", "tool", "tool-result"]),
  /** A tool's name. */
  name: z.string().optional(),
  /** For a tool call, its input as JSON. */
  text: z.string(),
  isSubagent: z.boolean().optional(),
});
export type Step = z.output<typeof stepSchema>;

export const cellRecordSchema = z.object({
  format,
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

export const ratingRecordSchema = z.object({ format, rating: ratingSchema });

/** `model` is null for a person. */
const raterSchema = z.object({ name: z.string(), model: z.string().nullable(), isPlanned: z.boolean() });
export type Rater = z.output<typeof raterSchema>;

export const stateSchema = z.object({
  format,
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
