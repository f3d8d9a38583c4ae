// The CLI sends the warden one line of JSON, `{type, request}`, and reads lines of replies until `end` or `failure`.
// `type` is the name of a method. Each feature defines its own, and those of the box itself are here.

import * as z from "zod";
import { recoveryStatusSchema } from "../backups/protocol.ts";
import { journalEntrySchema } from "../journal/entry.ts";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { loginStatusSchema } from "../login/status.ts";
import { loopStatusSchema } from "../sessions/protocol.ts";
import { storageStatusSchema } from "../storage/protocol.ts";
import { failureSchema, stepEventSchema } from "./step-event.ts";

export const MAX_TASK_BYTES = 256 * 1024;
/** Room for a task of nothing but escapes. */
export const MAX_CONTROL_LINE_BYTES = 8 * MAX_TASK_BYTES;

/** Fails unless the socket that the warden holds is that engine's. Its fields go beside `type`, and not in `request`. */
export const HELLO = defineMethod("hello", z.object({ engineId: z.string() }), NOTHING);
/** Sends `step` replies. */
export const BRING_UP_BOX = defineMethod("bring-up", NOTHING, NOTHING);
/** Sends one `status` reply. */
export const STATUS = defineMethod("status", NOTHING, NOTHING);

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
  /** Whether the warden is starting the box's parts, and has met no lasting fault. */
  isBringingUp: z.boolean().optional(),
});
export type WardenStatus = z.output<typeof wardenStatusSchema>;

export const wardenReplySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step"), event: stepEventSchema }),
  z.object({ type: z.literal("entry"), entry: journalEntrySchema }),
  wardenStatusSchema,
  // The method's result.
  z.object({ type: z.literal("result"), value: z.unknown() }),
  z.object({ type: z.literal("failure"), failure: failureSchema }),
  z.object({ type: z.literal("end") }),
]);
export type WardenReply = z.output<typeof wardenReplySchema>;
