import * as z from "zod";
import { isObject } from "../../../lib/is-object.ts";
import { type Reading, type Usage, usageSchema } from "../cost.ts";
import type { Findings, Format } from "./format.ts";
import { objectsIn } from "./objects-in.ts";

/** Tools that the vendor defines and the client runs. Any other typed tool runs on the vendor's side. */
const CLIENT_TOOL = /^(custom$|(bash|text_editor|computer|memory|tool_search_tool_(regex|bm25))(_\d{8})?$)/;

const requestSchema = z.looseObject({
  model: z.string(),
  max_tokens: z.number().min(0).optional(),
  speed: z.string().nullish(),
  inference_geo: z.string().nullish(),
  tools: z.array(z.object({ type: z.string().nullish() })).nullish(),
  mcp_servers: z.array(z.unknown()).nullish(),
});

const messageSchema = z.object({ model: z.string().optional(), usage: usageSchema });
const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message_start"), message: messageSchema }),
  z.object({ type: z.literal("message_delta"), usage: usageSchema }),
  z.object({ type: z.literal("content_block_start"), content_block: z.object({ type: z.string() }) }),
  z.object({ type: z.literal("content_block_delta"), delta: z.record(z.string(), z.unknown()) }),
  z.object({ type: z.literal("message_stop") }),
  z.object({ type: z.literal("error") }),
]);

function readRequest(json: Record<string, unknown>): Findings | undefined {
  const request = requestSchema.safeParse(json).data;
  if (!request) return undefined;
  const serverTools = (request.tools ?? []).flatMap(({ type }) => (type && !CLIENT_TOOL.test(type) ? [type] : []));
  if (request.mcp_servers?.length) serverTools.push("mcp_servers");
  const hasUrlSource = () =>
    objectsIn([request.messages, request.system], ["source", "content"]).some(({ type }) => type === "url");
  return {
    inputs: {
      model: request.model,
      maxTokens: request.max_tokens,
      speed: request.speed ?? undefined,
      region: request.inference_geo ?? undefined,
      hasServerTools: serverTools.length > 0,
    },
    outsideReach: () =>
      serverTools.find((type) => !type.startsWith("advisor_")) ?? (hasUrlSource() ? "a file given by URL" : undefined),
  };
}

/** Later counts are cumulative, so they replace earlier ones. A null stands for no news. */
function updated(usage: Usage | undefined, later: Usage): Usage {
  return { ...usage, ...Object.fromEntries(Object.entries(later).filter(([, value]) => value !== null)) };
}

function afterEvent(reading: Reading, json: unknown): Reading {
  const event = eventSchema.safeParse(json).data;
  switch (event?.type) {
    case undefined:
      return reading;
    case "message_start":
      return { ...reading, ...event.message };
    case "message_delta":
      return { ...reading, usage: updated(reading.usage, event.usage), final: true, ending: "whole" };
    case "content_block_start": {
      const isSearch = event.content_block.type === "web_search_tool_result";
      return { ...reading, final: false, ending: undefined, searches: reading.searches + Number(isSearch) };
    }
    case "content_block_delta": {
      const { text, thinking, partial_json } = event.delta;
      const content = text ?? thinking ?? partial_json;
      const bytes = typeof content === "string" ? Buffer.byteLength(content) : 0;
      return { ...reading, contentBytes: reading.contentBytes + bytes };
    }
    case "message_stop":
      return { ...reading, ending: reading.ending ?? "whole" };
    case "error":
      return { ...reading, ending: "error" };
  }
}

/** Anthropic's Messages API. */
export const messages: Format = {
  path: "/messages",
  requestHeaders: /^(anthropic-.+|x-stainless-.+|x-claude-code-.+|x-app|accept|user-agent)$/,
  readRequest,
  afterEvent,
  readReply(json) {
    const message = messageSchema.safeParse(json).data;
    if (message) return { ...message, final: true, ending: "whole" };
    return isObject(json) && json.type === "message" ? { ending: "whole" } : undefined;
  },
  error: (type, _, message) => ({ type: "error", error: { type, message } }),
};
