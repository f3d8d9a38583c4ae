// The lines of a session that we read. The box can forge any of them.

import * as z from "zod";
import { nameSchema } from "../event-parts.ts";

const isSubagent = z.literal(true).optional();

const errorSchema = z.object({
  name: nameSchema(100),
  data: z.object({ message: z.string().optional(), statusCode: z.int().optional().catch(undefined) }).catch({}),
});
export type SessionError = z.output<typeof errorSchema>;

const reportSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("said"), text: z.string(), isSubagent }),
  z.object({ type: z.literal("tool"), name: nameSchema(100), text: z.string(), input: z.string(), isSubagent }),
  z.object({ type: z.literal("tool-result"), isError: z.boolean(), text: z.string(), isSubagent }),
  z.object({ type: z.enum(["notice", "harness-error"]), text: z.string() }),
  z.object({ type: z.literal("rules"), names: z.array(nameSchema(300)).max(2000) }),
  z.object({ type: z.literal("restricted"), setting: nameSchema(300), effect: nameSchema(200) }),
  z.object({
    type: z.literal("ended"),
    reply: z.string(),
    answer: z.unknown().optional(),
    error: errorSchema.optional(),
  }),
]);
/** What the plugin says of a session. OpenCode's own lines leave out subagents, running calls, retries and the end. */
export type Report = z.output<typeof reportSchema>;

export const lineSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("walledbox"), report: reportSchema }),
  // OpenCode's own. It is all there is when it fails before the session has begun.
  z.object({ type: z.literal("error"), error: errorSchema }),
]);
