// The lines of `--output-format stream-json` that we read. The box can forge any of them.

import * as z from "zod";
import { shortened } from "../../lib/plain-text.ts";
import { nameSchema } from "../event-parts.ts";

const text = (maxLength: number) => z.string().transform((value) => shortened(value, maxLength));
/** Takes the first `most` items of a list, and drops those that are not understood. */
const someOf = <T>(item: z.ZodType<T>, most = 100) =>
  z.array(z.unknown()).transform((all) => all.slice(0, most).flatMap((each) => item.safeParse(each).data ?? []));

const id = text(100);
const textBlock = z.object({ type: z.literal("text"), text: z.string() });
const joinedText = someOf(textBlock, Infinity).transform((parts) => parts.map((part) => part.text).join("\n"));

const blockSchema = z.discriminatedUnion("type", [
  textBlock,
  z.object({ type: z.literal("tool_use"), id: id.default(""), name: nameSchema(100), input: z.looseObject({}) }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: id.optional(),
    content: z.union([z.string(), joinedText]).default(""),
    is_error: z.boolean().default(false),
  }),
]);
const denialSchema = z.object({
  id,
  refused_by: z.string().optional(),
  permission_decision: z.object({ decision: z.literal("reject"), source: z.string().optional() }),
});

const system = z.object({ type: z.literal("system") });
const hook = system.extend({ hook_id: id, hook_event: nameSchema(40) });
const systemSchema = z.discriminatedUnion("subtype", [
  system.extend({
    subtype: z.literal("init"),
    tools: z.array(z.string()),
    plugin_errors: z.array(z.unknown()).catch([]),
  }),
  system.extend({ subtype: z.literal("api_retry"), error_status: z.number().nullish() }),
  system.extend({
    subtype: z.literal("informational"),
    content: z.string().catch(""),
    prompt_submit_outcome: z.object({ kind: z.string() }).optional().catch(undefined),
  }),
  hook.extend({ subtype: z.literal("hook_started") }),
  hook.extend({
    subtype: z.literal("hook_response"),
    outcome: z.string(),
    output: z.string(),
    exit_code: z.number().nullish(),
  }),
  system.extend({
    subtype: z.literal("permission_denied"),
    tool_use_id: id,
    decision_reason_type: z.literal("hook"),
    message: text(1000),
  }),
]);
const messageSchema = z.object({
  type: z.enum(["assistant", "user"]),
  message: z.object({ content: someOf(blockSchema) }),
  parent_tool_use_id: z.string().nullish(),
  tool_result_meta: someOf(denialSchema).catch([]),
});

export const lineSchema = z.discriminatedUnion("type", [
  // Written by seed.ts, before Claude Code starts.
  z.object({
    type: z.literal("settings"),
    settings: someOf(z.object({ file: nameSchema(100), key: nameSchema(80), rule: nameSchema(150).optional() }), 2000),
  }),
  systemSchema,
  messageSchema,
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    subtype: z.string(),
    result: z.string().nullish(),
    structured_output: z.unknown().optional(),
    errors: z.array(z.string()).catch([]),
    api_error: z.string().nullish(),
    api_error_status: z.number().nullish(),
    terminal_reason: z.string().nullish().catch(undefined),
  }),
]);

export type SystemLine = z.output<typeof systemSchema>;
export type MessageLine = z.output<typeof messageSchema>;
