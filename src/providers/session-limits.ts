// What the gate knows of the sessions of tasks. It is stored, so that a gate that restarts holds to it from its first request.
import * as z from "zod";
import { defineRecord } from "../lib/record.ts";

const openSessionSchema = z.object({
  id: z.string(),
  /** The most that it may spend in all. It has no limit of its own without this. */
  allowanceUsd: z.number().optional(),
});
export type OpenSession = z.output<typeof openSessionSchema>;

export const sessionLimitsRecord = defineRecord({
  name: "The gate's limits for the sessions of tasks",
  schema: z.object({ format: z.literal(1), open: z.array(openSessionSchema), parked: z.array(z.string()) }),
  next: "The warden sends them again.",
});
