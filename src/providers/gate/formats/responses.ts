import * as z from "zod";
import { isObject } from "../../../lib/is-object.ts";
import { count, type Reading } from "../cost.ts";
import type { Findings, Format } from "./format.ts";
import { objectsIn } from "./objects-in.ts";
import {
  findReference,
  firstSet,
  hasLongCache,
  hasMedia,
  inputDetailsSchema,
  OPENAI_COMMON,
  toUsage,
} from "./openai-common.ts";

const CLIENT_TOOL = /^(function|custom|namespace|tool_search|local_shell|apply_patch|computer(_use_preview)?)$/;
/** These have fees that a reply's usage does not show. */
const TOOL_WITH_FEE = /^(code_interpreter|file_search|image_generation|shell)$/;
/** The first runs on after the box has hung up. The others bring in input, tools or models that the gate never sees. */
const UNMETERED_KEYS = ["background", "previous_response_id", "conversation", "prompt", "fallbacks"];

const requestSchema = z.object({ model: z.string(), max_output_tokens: count, service_tier: z.string().nullish() });

const responseSchema = z.object({
  model: z.string().nullish(),
  status: z.string().nullish(),
  service_tier: z.string().nullish(),
  output: z.array(z.object({ type: z.unknown() })).nullish(),
  usage: z
    .object({
      input_tokens: z.number().min(0),
      output_tokens: z.number().min(0),
      total_tokens: count,
      input_tokens_details: inputDetailsSchema,
    })
    .nullish()
    .catch(undefined),
});

const eventSchema = z.object({
  type: z.string(),
  delta: z.unknown().optional(),
  item: z.object({ type: z.unknown() }).nullish(),
  response: responseSchema.nullish(),
});

function runsInBox({ type, environment }: Record<string, unknown>): boolean {
  if (type === "shell") return !environment || (isObject(environment) && environment.type === "local");
  return typeof type === "string" && CLIENT_TOOL.test(type);
}

function readRequest(json: Record<string, unknown>): Findings | undefined {
  const request = requestSchema.safeParse(json).data;
  if (!request) return undefined;
  // Tools can also be given in an item of the input, and inside a namespace.
  const lists = [json.tools, ...objectsIn(json.input, []).map(({ tools }) => tools)];
  const serverTools = objectsIn(lists, ["tools"])
    .filter((tool) => !runsInBox(tool))
    .map(({ type }) => (typeof type === "string" ? type : "a tool with no type"));
  const parts = objectsIn([json.input, json.instructions], ["content", "output"]);
  const isStored = parts.some(({ type, id, role }) => type === "item_reference" || (id && !type && !role));
  const reach = serverTools[0] ?? findReference(parts) ?? (isStored ? "a stored item" : undefined);
  return {
    inputs: {
      model: request.model,
      maxTokens: request.max_output_tokens || undefined,
      isAllText: !reach && !hasMedia(parts),
      speed: request.service_tier ?? undefined,
      hasLongCache: hasLongCache(json, parts),
      hasServerTools: serverTools.length > 0,
    },
    unmetered: firstSet(json, UNMETERED_KEYS) ?? serverTools.find((type) => TOOL_WITH_FEE.test(type)),
    outsideReach: () => reach,
  };
}

const isSearch = (item: { type: unknown } | null | undefined) => item?.type === "web_search_call";

function atEnd(response: z.output<typeof responseSchema>, searchesSeen: number): Partial<Reading> {
  const { model, status, service_tier, output, usage } = response;
  const searches = Math.max(searchesSeen, output?.filter(isSearch).length ?? 0);
  const ended = { model: model ?? undefined, searches, ending: status === "failed" ? "error" : "whole" } as const;
  if (!usage) return ended;
  const { input_tokens: input, total_tokens: total, input_tokens_details: details } = usage;
  const tokens = toUsage({ input, output: usage.output_tokens, total, details });
  const server_tool_use = { web_search_requests: searches };
  return { ...ended, final: true, usage: { ...tokens, speed: service_tier, server_tool_use } };
}

function afterEvent(reading: Reading, json: unknown): Reading {
  const { type, delta, item, response } = eventSchema.safeParse(json).data ?? {};
  if (type === "response.completed" || type === "response.incomplete")
    return { ...reading, ...atEnd(response ?? {}, reading.searches) };
  if (type === "response.failed" || type === "error")
    return { ...reading, ...atEnd(response ?? {}, reading.searches), ending: "error" };
  return {
    ...reading,
    searches: reading.searches + Number(type === "response.output_item.done" && isSearch(item)),
    contentBytes: reading.contentBytes + (typeof delta === "string" ? Buffer.byteLength(delta) : 0),
  };
}

/** OpenAI's Responses API. */
export const responses: Format = {
  path: "/responses",
  ...OPENAI_COMMON,
  readRequest,
  afterEvent,
  readReply(json) {
    const response = responseSchema.safeParse(json).data;
    return response?.output || response?.usage ? atEnd(response, 0) : undefined;
  },
};
