// What the owner's `tell` and `inbox` ask of the warden about tasks. The rest goes to the loop (sessions/protocol.ts).
import * as z from "zod";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { changedSchema } from "../tasks/protocol.ts";
import { TASK_STATES, taskIdSchema } from "../tasks/task.ts";
import { MAX_MAIL_LENGTH } from "./mail.ts";

const toldSchema = z.object({
  task: taskIdSchema,
  text: z.string().trim().min(1).max(MAX_MAIL_LENGTH),
  /** The number of the question in the inbox. */
  answers: z.int().optional(),
});
export type Told = z.output<typeof toldSchema>;

export const TELL_TASK = defineMethod("tell-task", toldSchema, changedSchema.extend({ before: z.enum(TASK_STATES) }));

/** What came after the owner looked is kept: a question with a higher number, and any later change of state. */
export const CLEAR_TASK_NOTICES = defineMethod(
  "clear-task-notices",
  z.object({ upTo: z.int(), seenUntil: z.string() }),
  NOTHING,
);
