// Turns each line of Claude Code's output into our own events, and into those that show a setting at work.

import { tryParseJson } from "../../lib/lines.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Agent, AgentEvent } from "../agent.ts";
import { findSubject } from "../call-subject.ts";
import { asJson, shortName } from "../event-parts.ts";
import { lineSchema, type MessageLine, type SystemLine } from "./output-schema.ts";
import { type SettingEvent, watchSettings } from "./setting-problems.ts";

type Listeners = { emit(event: AgentEvent): void; watch(event: SettingEvent): void };

/** When a hook blocks the prompt, Claude Code repeats all of it after the reason. */
const withoutPrompt = (text: string) => text.split("\n\nOriginal prompt: ", 1).join("").trimEnd();

function readSystemLine(line: SystemLine, { emit, watch }: Listeners): void {
  if (line.subtype === "init") {
    if (line.plugin_errors.length > 0) emit({ type: "harness-error", text: asJson(line.plugin_errors) });
    watch({ type: "tools", names: line.tools });
  } else if (line.subtype === "api_retry") {
    const cause = line.error_status ?? "no connection";
    emit({ type: "notice", text: `The model's answer failed (${cause}); trying again.` });
  } else if (line.subtype === "informational") {
    if (line.content) emit({ type: "notice", text: withoutPrompt(line.content).replace(/\s+/g, " ") });
    if (line.prompt_submit_outcome?.kind === "blocked_by_hook") watch({ type: "prompt-blocked" });
  } else if (line.subtype === "hook_started") {
    watch({ type: "hook-started", id: line.hook_id, hook: line.hook_event });
  } else if (line.subtype === "hook_response") {
    const asksToStop = line.exit_code === 2 || /"continue":\s*false|"defer"|"block"/.test(line.output);
    const isTimedOut = line.outcome === "cancelled";
    watch({ type: "hook-ended", id: line.hook_id, hook: line.hook_event, isTimedOut, asksToStop });
  } else {
    // Only this line tells a hook's question apart from Claude Code's own.
    watch({ type: "denied", id: line.tool_use_id, by: "hook", reason: line.message });
  }
}

function readMessage(line: MessageLine, { emit, watch }: Listeners): void {
  const whose = line.parent_tool_use_id ? { isSubagent: true as const } : {};
  for (const block of line.message.content) {
    if (block.type === "tool_use") {
      const { id, name, input } = block;
      emit({ type: "tool", name, text: findSubject(input), input: asJson(input), ...whose });
      watch({ type: "call", id, call: { name, subject: shortName(findSubject(input), 4000) } });
    } else if (block.type === "tool_result") {
      emit({ type: "tool-result", isError: block.is_error, text: block.content, ...whose });
      const denial = line.tool_result_meta.find(({ id }) => id === block.tool_use_id);
      const by =
        denial?.permission_decision.source === "hook" ? "hook" : denial?.refused_by === "rule" ? "rule" : "prompt";
      if (denial) watch({ type: "denied", id: denial.id, by, reason: shortened(block.content, 1000) });
    } else if (line.type === "assistant") emit({ type: "said", text: block.text, ...whose });
  }
}

export const readSession: Agent["readSession"] = (emit) => {
  const { take: watch, finish } = watchSettings((problem) => emit({ type: "setting-problem", problem }));
  function take(text: string): void {
    const line = lineSchema.safeParse(tryParseJson(text)).data;
    if (line?.type === "settings") watch(line);
    else if (line?.type === "system") readSystemLine(line, { emit, watch });
    else if (line?.type === "result") {
      emit({
        type: "result",
        // An API failure has the subtype "success" too.
        isError: line.is_error || line.subtype !== "success",
        text: withoutPrompt(line.result ?? (line.errors.join("\n") || line.subtype)),
        reply: line.result ?? "",
        answer: line.structured_output,
        apiStatus: line.api_error_status ?? undefined,
        apiError: line.api_error ?? undefined,
      });
      watch({ type: "result", isStoppedByHook: /hook|tool_deferred/.test(line.terminal_reason ?? "") });
    } else if (line) readMessage(line, { emit, watch });
  }
  return { take, finish };
};
