import * as z from "zod";
import type { TranscriptLine } from "../../journal/entry.ts";
import { jsonOf } from "../../lib/lines.ts";
import { shortened } from "../../lib/plain-text.ts";

/** What Claude Code says of itself. The box can forge any of it. */
export type AgentEvent =
  TranscriptLine | { type: "result"; isError: boolean; text: string; apiStatus?: number; apiError?: string };

const MAX_TEXT = 4000;
const MAX_BLOCKS = 100;

const textBlock = z.object({ type: z.literal("text"), text: z.string() });
export const blockSchema = z.discriminatedUnion("type", [
  textBlock,
  z.object({ type: z.literal("tool_use"), name: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({
    type: z.literal("tool_result"),
    content: z.union([z.string(), z.array(z.unknown())]).optional(),
    is_error: z.boolean().optional(),
  }),
]);

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["assistant", "user"]), message: z.object({ content: z.array(z.unknown()) }) }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    subtype: z.string(),
    result: z.string().nullish(),
    errors: z.array(z.string()).catch([]),
    api_error: z.string().nullish(),
    api_error_status: z.number().nullish(),
  }),
  z.discriminatedUnion("subtype", [
    z.object({ type: z.literal("system"), subtype: z.literal("api_retry"), error_status: z.number().nullish() }),
    z.object({ type: z.literal("system"), subtype: z.literal("informational"), content: z.string() }),
  ]),
]);

/** The one argument that says what a tool call is about. */
export function subjectOf(input: Record<string, unknown>): string {
  const known = ["command", "file_path", "url", "pattern", "query", "description"].map((key) => input[key]);
  return [...known, ...Object.values(input)].find((value) => typeof value === "string") ?? "";
}

export function resultText(content: string | unknown[] = ""): string {
  return typeof content === "string"
    ? content
    : content.map((part) => textBlock.safeParse(part).data?.text ?? "").join("\n");
}

/** When a hook blocks the prompt, Claude Code repeats all of it after the reason. */
const withoutPrompt = (text: string) => text.split("\n\nOriginal prompt: ", 1).join("").trimEnd();

function lineOf(value: unknown, speaker: string): TranscriptLine[] {
  const block = blockSchema.safeParse(value).data;
  if (block?.type === "text" && speaker === "assistant")
    return [{ type: "said", text: shortened(block.text, MAX_TEXT) }];
  if (block?.type === "tool_use") {
    return [{ type: "tool", name: shortened(block.name, 100), text: shortened(subjectOf(block.input), MAX_TEXT) }];
  }
  if (block?.type !== "tool_result") return [];
  return [
    { type: "tool-result", isError: block.is_error ?? false, text: shortened(resultText(block.content), MAX_TEXT) },
  ];
}

/** Reads one line of `--output-format stream-json`. What is not understood gives no event. */
export function parseAgentLine(line: string): AgentEvent[] {
  const event = eventSchema.safeParse(jsonOf(line)).data;
  if (!event) return [];
  if (event.type === "system" && event.subtype === "informational")
    return [{ type: "notice", text: shortened(withoutPrompt(event.content).replace(/\s+/g, " "), MAX_TEXT) }];
  if (event.type === "system") {
    return [
      { type: "notice", text: `The model's answer failed (${event.error_status ?? "no connection"}); trying again.` },
    ];
  }
  if (event.type !== "result")
    return event.message.content.slice(0, MAX_BLOCKS).flatMap((block) => lineOf(block, event.type));
  return [
    {
      type: "result",
      // An API failure has the subtype "success" too.
      isError: event.is_error || event.subtype !== "success",
      text: shortened(withoutPrompt(event.result ?? (event.errors.join("\n") || event.subtype)), MAX_TEXT),
      apiStatus: event.api_error_status ?? undefined,
      apiError: event.api_error ?? undefined,
    },
  ];
}
