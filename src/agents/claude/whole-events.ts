// Claude Code's output with nothing shortened, for evals. The box can forge any of it.
import * as z from "zod";
import { jsonOf } from "../../lib/lines.ts";
import { blockSchema, resultText } from "./events.ts";

export type WholeEvent =
  | { type: "said" | "tool" | "tool-result"; name?: string; text: string; isSubagent?: true }
  | { type: "result"; text: string; structured: unknown }
  | { type: "plugin-errors"; text: string };

const lineSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["assistant", "user"]),
    message: z.object({ content: z.array(z.unknown()) }),
    parent_tool_use_id: z.string().nullish(),
  }),
  z.object({ type: z.literal("result"), result: z.string().nullish(), structured_output: z.unknown().optional() }),
  z.object({ type: z.literal("system"), plugin_errors: z.array(z.unknown()).min(1) }),
]);

export function wholeEventsOf(line: string): WholeEvent[] {
  const event = lineSchema.safeParse(jsonOf(line)).data;
  if (!event) return [];
  if (event.type === "system") return [{ type: "plugin-errors", text: JSON.stringify(event.plugin_errors) }];
  if (event.type === "result")
    return [{ type: "result", text: event.result ?? "", structured: event.structured_output }];
  const whose = event.parent_tool_use_id ? { isSubagent: true as const } : {};
  return event.message.content.flatMap((value): WholeEvent[] => {
    const block = blockSchema.safeParse(value).data;
    if (block?.type === "tool_use")
      return [{ type: "tool", name: block.name, text: JSON.stringify(block.input), ...whose }];
    if (block?.type === "tool_result") return [{ type: "tool-result", text: resultText(block.content), ...whose }];
    return block && event.type === "assistant" ? [{ type: "said", text: block.text, ...whose }] : [];
  });
}

/** Leaves Claude Code no tool but the one that takes an answer of this shape, and no prompt but `instructions`. */
export function answerOnlyArguments(instructions: string, jsonSchema: object): string[] {
  const schema = JSON.stringify(jsonSchema);
  return [
    "--tools=",
    "--max-turns=4",
    "--no-session-persistence",
    "--system-prompt",
    instructions,
    "--json-schema",
    schema,
  ];
}

export const DELIVERY_RULES = ["Bash(git push:*)", "Bash(gh pr:*)", "Bash(gh issue create:*)"];

/** Has Claude Code end with an answer of this shape. It keeps its tools, less the usual ways to GitHub. */
export function answeringArguments(jsonSchema: object): string[] {
  return [
    "--no-session-persistence",
    `--disallowedTools=${DELIVERY_RULES.join(",")}`,
    "--json-schema",
    JSON.stringify(jsonSchema),
  ];
}
