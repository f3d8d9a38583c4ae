import { randomBytes } from "node:crypto";
import type { Reply } from "./script.ts";

type Block =
  | { type: "text"; text: string }
  | { type: "tool_use" | "server_tool_use"; id: string; name: string; input: object }
  | { type: "web_search_tool_result"; tool_use_id: string; content: object[] };

export type Message = ReturnType<typeof message>;
type StreamEvent = { type: string; [field: string]: unknown };

const DEFAULT_USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: 0,
};

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

function message(model: string, content: Block[], usage: Reply["usage"]) {
  return {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: content.some((block) => block.type === "tool_use") ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { ...DEFAULT_USAGE, ...usage },
  };
}

export function scriptedMessage(model: string, { text, tools = [], usage }: Reply): Message {
  const said: Block[] = text !== undefined || tools.length === 0 ? [{ type: "text", text: text ?? "Done." }] : [];
  const calls = tools.map((tool): Block => ({ type: "tool_use", id: newId("toolu"), ...tool }));
  return message(model, [...said, ...calls], usage);
}

/** WebFetch has a model digest the page. Repeating the page lets a test see that it really arrived. */
export function sideMessage(model: string, prompt: string): Message {
  const page = /Web page content:\s*---\n([\s\S]*)\n---/.exec(prompt)?.[1];
  return scriptedMessage(model, { text: page?.slice(0, 4000) || "A scripted answer." });
}

export function searchMessage(model: string, prompt: string): Message {
  const query = /query: (.*)/.exec(prompt)?.[1] ?? prompt;
  const id = newId("srvtoolu");
  const title = `Scripted result for ${query}`;
  const result = { type: "web_search_result", title, url: "https://web.test/", encrypted_content: "", page_age: null };
  const content: Block[] = [
    { type: "server_tool_use", id, name: "web_search", input: { query } },
    { type: "web_search_tool_result", tool_use_id: id, content: [result] },
    { type: "text", text: title },
  ];
  return message(model, content, { server_tool_use: { web_search_requests: 1 } });
}

function blockEvents(block: Block, index: number): StreamEvent[] {
  const start = (content_block: Block) => ({ type: "content_block_start", index, content_block });
  const delta = (change: object) => ({ type: "content_block_delta", index, delta: change });
  const stop = { type: "content_block_stop", index };
  if (block.type === "web_search_tool_result") return [start(block), stop];
  if (block.type === "text")
    return [start({ ...block, text: "" }), delta({ type: "text_delta", text: block.text }), stop];
  const partial_json = JSON.stringify(block.input);
  return [start({ ...block, input: {} }), delta({ type: "input_json_delta", partial_json }), stop];
}

/** The message as server-sent events. As in the real API, the last count is cumulative and the first is not final. */
export function streamEvents(whole: Message): StreamEvent[] {
  const usage = { ...whole.usage, output_tokens: 1, server_tool_use: undefined, iterations: undefined };
  return [
    { type: "message_start", message: { ...whole, content: [], stop_reason: null, usage } },
    { type: "ping" },
    ...whole.content.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason: whole.stop_reason, stop_sequence: null }, usage: whole.usage },
    { type: "message_stop" },
  ];
}
