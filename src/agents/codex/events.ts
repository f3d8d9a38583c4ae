// Turns each line of Codex's output into our own events.

import { tryParseJson } from "../../lib/lines.ts";
import type { Agent } from "../agent.ts";
import { asJson, collectProblems, shortName } from "../event-parts.ts";
import { apiFailure, refusalIn, settingBehind } from "./failures.ts";
import { type Item, lineSchema } from "./output-schema.ts";
import { readAnswer } from "./strict-schema.ts";

type Call = Extract<Item, { id: string }>;

const MAX_OPEN_CALLS = 500;
/** A longer command could overflow the stack of a match. */
const MAX_UNWRAPPED = 100_000;
const MAX_WARNINGS = 20;
/** Codex says this in every session, of walledbox's own flag. */
const OWN_WARNING = "`--dangerously-bypass-hook-trust` is enabled";

/** The command as the model wrote it. Codex quotes it, piece by piece, as the argument of a shell. */
function unwrapped(command: string): string {
  const quoted = command.length > MAX_UNWRAPPED ? undefined : /^\S*sh -l?c (.*)$/s.exec(command)?.[1];
  const unquote = (_: string, single?: string, double = "") => single ?? double.replace(/\\([\\"$`])/g, "$1");
  return quoted?.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)(?:"|\\?$)/gs, unquote) ?? command;
}

function describe(call: Call): { name: string; text: string; input: object; output: string } {
  switch (call.type) {
    case "command_execution": {
      const command = unwrapped(call.command);
      return { name: "Bash", text: command, input: { command }, output: call.aggregated_output };
    }
    case "file_change": {
      const { changes } = call;
      return { name: "apply_patch", text: changes.map(({ path }) => path).join(" "), input: { changes }, output: "" };
    }
    case "collab_tool_call":
      return { name: call.tool, text: call.prompt, input: { prompt: call.prompt }, output: "" };
    case "web_search":
      return { name: "web_search", text: call.query, input: { query: call.query }, output: "" };
    case "mcp_tool_call":
      return {
        name: `mcp__${call.server}__${call.tool}`,
        text: Object.values(call.arguments).find((value) => typeof value === "string") ?? "",
        input: call.arguments,
        output: call.error.message || call.result.content.map(({ text }) => text).join("\n"),
      };
  }
}

export const readSession: Agent["readSession"] = (emit, { answerFormat }) => {
  const openCalls = new Set<string>();
  const { problems, add } = collectProblems((problem) => emit({ type: "setting-problem", problem }));
  const warnings = new Set<string>();
  let reply = "";
  let hasWorked = false;

  /** Codex gives each warning about its settings twice. */
  function warn(text: string): void {
    const key = text.slice(0, 500);
    if (text.startsWith(OWN_WARNING) || warnings.has(key)) return;
    if (warnings.size < MAX_WARNINGS) warnings.add(key);
    emit({ type: "notice", text });
  }

  function takeCall(call: Call, isDone: boolean): void {
    const { name, text, input, output } = describe(call);
    const id = call.id.slice(0, 100);
    if (!openCalls.delete(id)) emit({ type: "tool", name: shortName(name, 100), text, input: asJson(input) });
    if (isDone) emit({ type: "tool-result", isError: ["failed", "declined"].includes(call.status), text: output });
    else if (openCalls.size < MAX_OPEN_CALLS) openCalls.add(id);
  }

  function takeItem(item: Item, isDone: boolean): void {
    hasWorked ||= item.type !== "error";
    if ("id" in item) takeCall(item, isDone);
    else if (!isDone) return;
    else if (item.type === "agent_message") {
      reply = item.text;
      emit({ type: "said", text: reply });
    } else warn(item.message);
  }

  function takeRefusal(refusal: string): void {
    hasWorked = true;
    emit({ type: "tool-result", isError: true, text: refusal });
    const problem = settingBehind(refusal);
    if (problem) add(problem);
  }

  function complete(): void {
    // Nothing else shows that a hook kept the prompt from the model.
    if (!hasWorked)
      add({ setting: "A UserPromptSubmit or SessionStart hook in .codex/", effect: "blocked the prompt" });
    const answer = answerFormat && readAnswer(reply, answerFormat.schema);
    emit({ type: "result", isError: false, text: reply, reply, answer });
  }

  function take(text: string): void {
    const refusal = refusalIn(text);
    const line = lineSchema.safeParse(tryParseJson(text)).data;
    if (refusal) takeRefusal(refusal);
    else if (line?.type === "turn.completed") complete();
    else if (line?.type === "turn.failed") {
      const { message } = line.error;
      emit({ type: "result", isError: true, text: message, reply: "", ...apiFailure(message) });
    } else if (line?.type === "error") {
      // Any other is repeated when the turn fails.
      if (line.message.startsWith("Reconnecting")) emit({ type: "notice", text: line.message });
    } else if (line) takeItem(line.item, line.type === "item.completed");
  }

  const finish = () => ({
    problems,
    isRestricted: problems.length > 0,
    isStopped: false,
    suspects: [],
    present: undefined,
  });
  return { take, finish };
};
