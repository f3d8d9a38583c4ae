// The lines of Claude Code's output that show a setting at work. The box can forge any of them.
import * as z from "zod";
import { shortened } from "../../lib/plain-text.ts";
import { blockSchema, MAX_BLOCKS, resultText, subjectOf } from "./blocks.ts";
import type { ToolCall } from "./permission-rules.ts";
import type { Setting } from "./settings-files.ts";

export type SettingEvent =
  | { type: "settings"; settings: Setting[] }
  | { type: "tools"; names: string[] }
  | { type: "call"; id: string; call: ToolCall }
  | { type: "denied"; id: string; by: "hook" | "rule" | "prompt"; reason: string }
  | { type: "hook-started"; id: string; hook: string }
  | { type: "hook-ended"; id: string; hook: string; isTimedOut: boolean; asksToStop: boolean }
  | { type: "prompt-blocked" }
  | { type: "result"; isStoppedByHook: boolean };

const MAX_SETTINGS = 2000;

const text = (maxLength: number) => z.string().transform((value) => shortened(value, maxLength));
const hookFields = { hook_id: text(100), hook_event: text(40) };
const idSchema = z.object({ id: text(100).optional(), tool_use_id: text(100).optional() });
const decisionSchema = z.object({
  id: text(100),
  refused_by: z.string().optional(),
  permission_decision: z.object({ decision: z.literal("reject"), source: z.string().optional() }),
});

const lineSchema = z.discriminatedUnion("type", [
  // Written by seed.ts, before Claude Code starts.
  z.object({
    type: z.literal("settings"),
    settings: z.array(z.object({ file: text(100), key: text(80), rule: text(150).optional() })),
  }),
  z.object({
    type: z.enum(["assistant", "user"]),
    message: z.object({ content: z.array(z.unknown()) }),
    tool_result_meta: z.array(z.unknown()).default([]),
  }),
  z.object({ type: z.literal("result"), terminal_reason: z.string().nullish() }),
  z.object({ type: z.literal("system") }).loose(),
]);

const systemSchema = z.discriminatedUnion("subtype", [
  z.object({ subtype: z.literal("init"), tools: z.array(z.string()) }),
  z.object({ subtype: z.literal("hook_started"), ...hookFields }),
  z.object({
    subtype: z.literal("hook_response"),
    ...hookFields,
    outcome: z.string(),
    output: z.string(),
    exit_code: z.number().nullish(),
  }),
  z.object({
    subtype: z.literal("permission_denied"),
    tool_use_id: text(100),
    decision_reason_type: z.literal("hook"),
    message: text(1000),
  }),
  z.object({
    subtype: z.literal("informational"),
    prompt_submit_outcome: z.object({ kind: z.literal("blocked_by_hook") }),
  }),
]);

function systemEvents(line: unknown): SettingEvent[] {
  const event = systemSchema.safeParse(line).data;
  switch (event?.subtype) {
    case undefined:
      return [];
    case "init":
      return [{ type: "tools", names: event.tools }];
    case "hook_started":
      return [{ type: "hook-started", id: event.hook_id, hook: event.hook_event }];
    case "hook_response": {
      const asksToStop = event.exit_code === 2 || /"continue":\s*false|"defer"|"block"/.test(event.output);
      const isTimedOut = event.outcome === "cancelled";
      return [{ type: "hook-ended", id: event.hook_id, hook: event.hook_event, isTimedOut, asksToStop }];
    }
    // Only this line tells a hook's question apart from Claude Code's own.
    case "permission_denied":
      return [{ type: "denied", id: event.tool_use_id, by: "hook", reason: event.message }];
    case "informational":
      return [{ type: "prompt-blocked" }];
  }
}

function blockEvents(value: unknown, decisions: z.output<typeof decisionSchema>[]): SettingEvent[] {
  const block = blockSchema.safeParse(value).data;
  const { id = "", tool_use_id } = idSchema.safeParse(value).data ?? {};
  if (block?.type === "tool_use") {
    const call = { name: shortened(block.name, 100), subject: shortened(subjectOf(block.input), 4000) };
    return [{ type: "call", id, call }];
  }
  const denial = decisions.find((decision) => decision.id === tool_use_id);
  if (block?.type !== "tool_result" || !denial) return [];
  const by = denial.permission_decision.source === "hook" ? "hook" : denial.refused_by === "rule" ? "rule" : "prompt";
  return [{ type: "denied", id: denial.id, by, reason: shortened(resultText(block.content), 1000) }];
}

export function parseSettingEvents(json: unknown): SettingEvent[] {
  const line = lineSchema.safeParse(json).data;
  if (!line) return [];
  if (line.type === "settings") return [{ type: "settings", settings: line.settings.slice(0, MAX_SETTINGS) }];
  if (line.type === "system") return systemEvents(line);
  if (line.type === "result")
    return [{ type: "result", isStoppedByHook: /hook|tool_deferred/.test(line.terminal_reason ?? "") }];
  const decisions = line.tool_result_meta
    .slice(0, MAX_BLOCKS)
    .flatMap((meta) => decisionSchema.safeParse(meta).data ?? []);
  return line.message.content.slice(0, MAX_BLOCKS).flatMap((block) => blockEvents(block, decisions));
}
