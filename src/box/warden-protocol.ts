// The CLI sends the warden one request, as a line of JSON, and reads lines of replies until `end` or `failure`.
import * as z from "zod";
import { runsRequestSchema } from "../audit/protocol.ts";
import { recoveryRequestSchema, recoveryStatusSchema } from "../backups/protocol.ts";
import { heartbeatRequestSchema } from "../heartbeat/protocol.ts";
import { journalEntrySchema } from "../journal/entry.ts";
import { loginStatusSchema } from "../login/status.ts";
import { proposalsRequestSchema } from "../proposals/proposal.ts";
import { loopRequestSchema, loopStatusSchema } from "../sessions/protocol.ts";
import { storageRequestSchema, storageStatusSchema } from "../storage/protocol.ts";
import { failureSchema, stepEventSchema } from "./step-event.ts";

export const MAX_TASK_BYTES = 256 * 1024;
/** Room for a task of nothing but escapes. */
export const MAX_CONTROL_LINE_BYTES = 8 * MAX_TASK_BYTES;

export const wardenRequestSchema = z.discriminatedUnion("type", [
  // Fails unless the socket that the warden holds is that engine's.
  z.object({ type: z.literal("hello"), engineId: z.string() }),
  z.object({ type: z.literal("bring-up") }),
  z.object({ type: z.literal("status") }),
  z.object({ type: z.literal("heartbeat"), request: heartbeatRequestSchema }),
  z.object({ type: z.literal("loop"), request: loopRequestSchema }),
  z.object({ type: z.literal("proposals"), request: proposalsRequestSchema }),
  z.object({ type: z.literal("runs"), request: runsRequestSchema }),
  z.object({ type: z.literal("storage"), request: storageRequestSchema }),
  z.object({ type: z.literal("recovery"), request: recoveryRequestSchema }),
]);
export type WardenRequest = z.output<typeof wardenRequestSchema>;

const wardenStatusSchema = z.object({
  type: z.literal("status"),
  /** Whether the box's traffic reaches the gate. */
  wired: z.boolean(),
  logins: loginStatusSchema.optional(),
  loop: loopStatusSchema,
  storage: storageStatusSchema,
  recovery: recoveryStatusSchema,
  /** The audit or wave that is under way. */
  run: z.object({ id: z.string(), kind: z.string() }).optional(),
  /** Why the box is not up, if it is not. */
  fault: z.string().optional(),
});
export type WardenStatus = z.output<typeof wardenStatusSchema>;

export const wardenReplySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step"), event: stepEventSchema }),
  z.object({ type: z.literal("entry"), entry: journalEntrySchema }),
  wardenStatusSchema,
  // Whoever asked knows its shape.
  z.object({ type: z.literal("result"), value: z.unknown() }),
  z.object({ type: z.literal("failure"), failure: failureSchema }),
  z.object({ type: z.literal("end") }),
]);
export type WardenReply = z.output<typeof wardenReplySchema>;
