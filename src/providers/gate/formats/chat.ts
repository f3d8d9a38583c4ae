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

/** How OpenAI, xAI, Azure and Alibaba are asked to search. */
const SEARCH_KEYS = ["web_search_options", "search_parameters", "data_sources", "enable_search"];
/** The most that OpenAI takes. */
const MAX_CHOICES = 128;

const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().nullish(),
  max_tokens: count,
  max_completion_tokens: count,
  n: z.number().min(1).max(MAX_CHOICES).nullish(),
  service_tier: z.string().nullish(),
  modalities: z.array(z.string()).nullish(),
});

const replySchema = z.object({
  model: z.string().nullish(),
  service_tier: z.string().nullish(),
  error: z.unknown().optional(),
  choices: z.array(z.object({ delta: z.unknown().optional(), finish_reason: z.string().nullish() })).nullish(),
  usage: z
    .object({
      prompt_tokens: z.number().min(0),
      completion_tokens: z.number().min(0),
      total_tokens: count,
      prompt_tokens_details: inputDetailsSchema,
    })
    .nullish()
    .catch(undefined),
});

function readRequest(json: Record<string, unknown>): Findings | undefined {
  const request = requestSchema.safeParse(json).data;
  if (!request) return undefined;
  // A stream has no usage unless it is asked for.
  const stream_options = { ...(isObject(json.stream_options) && json.stream_options), include_usage: true };
  const search = firstSet(json, SEARCH_KEYS);
  const hasOwnTool = objectsIn(json.tools, []).some(({ type }) => type !== "function" && type !== "custom");
  const serverTool = search ?? (hasOwnTool ? "a tool that the provider runs" : undefined);
  const parts = objectsIn(json.messages, ["content", "file"]);
  const reach = serverTool ?? findReference(parts);
  const otherOutput = request.modalities?.find((kind) => kind !== "text");
  // LiteLLM runs every model in a list with commas.
  const otherModels = request.model.includes(",") ? "several models" : firstSet(json, ["fallbacks"]);
  return {
    inputs: {
      model: request.model,
      // Servers differ in which of the two they obey.
      maxTokens: Math.max(request.max_tokens ?? 0, request.max_completion_tokens ?? 0) || undefined,
      choices: request.n ?? undefined,
      isAllText: !reach && !hasMedia(parts),
      speed: request.service_tier ?? undefined,
      hasLongCache: hasLongCache(json, parts),
      hasServerTools: serverTool !== undefined,
      searches: Number(search !== undefined),
    },
    overrides: request.stream ? { stream_options } : {},
    unmetered: otherOutput === undefined ? otherModels : "output other than text",
    outsideReach: () => reach,
  };
}

function textBytes(delta: unknown): number {
  const values = objectsIn(delta, ["tool_calls", "function"]).flatMap((part) => Object.values(part));
  return values.reduce<number>((sum, value) => sum + (typeof value === "string" ? Buffer.byteLength(value) : 0), 0);
}

function usageIn({ usage, service_tier }: z.output<typeof replySchema>) {
  if (!usage) return undefined;
  const { prompt_tokens: input, completion_tokens: output, total_tokens: total } = usage;
  return { ...toUsage({ input, output, total, details: usage.prompt_tokens_details }), speed: service_tier };
}

function afterEvent(reading: Reading, json: unknown): Reading {
  const chunk = replySchema.safeParse(json).data;
  if (!chunk) return reading;
  const choices = chunk.choices ?? [];
  const hasFinished = choices.some(({ finish_reason }) => finish_reason);
  const ending = chunk.error ? "error" : (reading.ending ?? (hasFinished ? "whole" : undefined));
  const usage = usageIn(chunk);
  return {
    ...reading,
    model: chunk.model || reading.model,
    usage: usage ?? reading.usage,
    // Some servers give a running count in every chunk.
    final: usage ? ending !== undefined : reading.final,
    ending,
    contentBytes: choices.reduce((sum, { delta }) => sum + textBytes(delta), reading.contentBytes),
  };
}

/** OpenAI's Chat Completions API, which most other servers speak too. */
export const chat: Format = {
  path: "/chat/completions",
  ...OPENAI_COMMON,
  readRequest,
  afterEvent,
  readReply(json) {
    const reply = replySchema.safeParse(json).data;
    if (!reply?.choices) return undefined;
    const usage = usageIn(reply);
    return { model: reply.model || undefined, usage, final: usage !== undefined, ending: "whole" };
  },
};
