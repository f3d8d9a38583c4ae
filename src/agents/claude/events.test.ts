import { expect, test } from "vitest";
import { readSession } from "./events.ts";

function read(...lines) {
  const events = [];
  const reader = readSession((event) => events.push(event));
  for (const line of lines) reader.take(JSON.stringify(line));
  return { events, findings: reader.finish(false) };
}
const message = (type, block, more = {}) => ({ type, message: { content: [{ type: "thinking" }, block] }, ...more });
const settings = (key, rule) => ({ type: "settings", settings: [{ file: "f", key, rule }] });

test("a denied call is an event, and is traced to its rule", () => {
  const denial = { id: "1", refused_by: "rule", permission_decision: { decision: "reject" } };
  const result = { type: "tool_result", tool_use_id: "1", is_error: true, content: [{ type: "text", text: "No." }] };
  const { events, findings } = read(
    settings("permissions.deny", "Bash(curl *)"),
    message("assistant", { type: "tool_use", id: "1", name: "Bash", input: { command: "curl x" } }),
    message("user", result, { tool_result_meta: [{ id: "other" }, denial], parent_tool_use_id: "0" }),
  );
  const problem = { setting: 'permissions.deny "Bash(curl *)" in f', effect: "denied a call of Bash" };
  expect(events).toEqual([
    { type: "tool", name: "Bash", text: "curl x", input: '{"command":"curl x"}' },
    { type: "tool-result", isError: true, text: "No.", isSubagent: true },
    { type: "setting-problem", problem },
  ]);
  expect(findings.isRestricted).toBe(true);
});

test("a blocked prompt is not repeated, and is traced to its hook", () => {
  const content = "Blocked.\n\nOriginal prompt: all of the task";
  const line = {
    type: "system",
    subtype: "informational",
    content,
    prompt_submit_outcome: { kind: "blocked_by_hook" },
  };
  expect(read(settings("hooks.UserPromptSubmit"), line).events).toEqual([
    { type: "notice", text: "Blocked." },
    { type: "setting-problem", problem: { setting: "hooks.UserPromptSubmit in f", effect: "blocked the prompt" } },
  ]);
});

test("a harness that did not load is reported, and what is not understood gives no event", () => {
  const init = { type: "system", subtype: "init", tools: [] };
  const odd = [null, 3, { type: "system" }, { type: "user" }, message("user", { type: "text", text: "hi" }), init];
  expect(read(...odd, { ...init, plugin_errors: ["bad"] }).events).toEqual([
    { type: "harness-error", text: '["bad"]' },
  ]);
});
