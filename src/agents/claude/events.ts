// Reads `--output-format stream-json`.
import * as z from "zod";
import { jsonOf } from "../../lib/lines.ts";
import type { Agent, AgentEvent } from "../agent.ts";
import { blockSchema, MAX_BLOCKS, resultText, subjectOf } from "./blocks.ts";
import { parseSettingEvents } from "./setting-events.ts";
import { watchSettings } from "./setting-problems.ts";

const lineSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["assistant", "user"]),
    message: z.object({ content: z.array(z.unknown()) }),
    parent_tool_use_id: z.string().nullish(),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    subtype: z.string(),
    result: z.string().nullish(),
    structured_output: z.unknown().optional(),
    errors: z.array(z.string()).catch([]),
    api_error: z.string().nullish(),
    api_error_status: z.number().nullish(),
  }),
  z.discriminatedUnion("subtype", [
    z.object({ type: z.literal("system"), subtype: z.literal("init"), plugin_errors: z.array(z.unknown()).min(1) }),
    z.object({ type: z.literal("system"), subtype: z.literal("api_retry"), error_status: z.number().nullish() }),
    z.object({ type: z.literal("system"), subtype: z.literal("informational"), content: z.string() }),
  ]),
]);

/** When a hook blocks the prompt, Claude Code repeats all of it after the reason. */
const withoutPrompt = (text: string) => text.split("\n\nOriginal prompt: ", 1).join("").trimEnd();

function blockEvents(value: unknown, speaker: string, whose: { isSubagent?: true }): AgentEvent[] {
  const block = blockSchema.safeParse(value).data;
  if (block?.type === "tool_use") {
    const { name, input } = block;
    return [{ type: "tool", name, text: subjectOf(input), input: JSON.stringify(input), ...whose }];
  }
  if (block?.type === "tool_result")
    return [{ type: "tool-result", isError: block.is_error ?? false, text: resultText(block.content), ...whose }];
  return block && speaker === "assistant" ? [{ type: "said", text: block.text, ...whose }] : [];
}

function parseEvents(json: unknown): AgentEvent[] {
  const line = lineSchema.safeParse(json).data;
  if (!line) return [];
  if (line.type === "system") {
    if (line.subtype === "init") return [{ type: "harness-error", text: JSON.stringify(line.plugin_errors) }];
    const text =
      line.subtype === "informational"
        ? withoutPrompt(line.content).replace(/\s+/g, " ")
        : `The model's answer failed (${line.error_status ?? "no connection"}); trying again.`;
    return [{ type: "notice", text }];
  }
  if (line.type !== "result") {
    const whose = line.parent_tool_use_id ? { isSubagent: true as const } : {};
    return line.message.content.slice(0, MAX_BLOCKS).flatMap((block) => blockEvents(block, line.type, whose));
  }
  return [
    {
      type: "result",
      // An API failure has the subtype "success" too.
      isError: line.is_error || line.subtype !== "success",
      text: withoutPrompt(line.result ?? (line.errors.join("\n") || line.subtype)),
      reply: line.result ?? "",
      answer: line.structured_output,
      apiStatus: line.api_error_status ?? undefined,
      apiError: line.api_error ?? undefined,
    },
  ];
}

export const readSession: Agent["readSession"] = (onEvent) => {
  const settings = watchSettings((problem) => onEvent({ type: "setting-problem", problem }));
  return {
    take(line) {
      const json = jsonOf(line);
      for (const event of parseEvents(json)) onEvent(event);
      for (const event of parseSettingEvents(json)) settings.take(event);
    },
    finish: settings.finish,
  };
};
