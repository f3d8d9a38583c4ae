import * as z from "zod";
import type { PriceTable, Rates } from "../prices.ts";

const WEB_SEARCH_MICRO_USD = 10_000;
const PINNED_REGION_MULTIPLIER = 1.1;
const LARGEST_CONTEXT_TOKENS = 1_000_000;
// Estimates lean high, so that cutting a reply short is no way to get it cheaply.
const BYTES_PER_TOKEN = 3;
const UNSEEN_TOKENS_PER_SECOND = 100;

const count = z.number().min(0).nullish();
const tokensSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: z.object({ ephemeral_5m_input_tokens: count, ephemeral_1h_input_tokens: count }).nullish(),
});

export const usageSchema = tokensSchema.extend({
  iterations: z.array(tokensSchema.extend({ model: z.string().nullish() })).nullish(),
  server_tool_use: z.object({ web_search_requests: count }).nullish(),
  speed: z.string().nullish(),
  inference_geo: z.string().nullish(),
});

export type Usage = z.output<typeof usageSchema>;

/** What a request says about its own cost. */
export type CostInputs = {
  model: string;
  maxTokens: number;
  bodyBytes: number;
  speed?: string;
  region?: string;
  /** The vendor's own tools can feed the model more input after its reply has begun. */
  hasServerTools: boolean;
};

/** What has been seen of a reply. `final` means that the counts in `usage` are the last ones. */
export type Reading = { model?: string; usage?: Usage; final: boolean; contentBytes: number; searches: number };

// Tokens times dollars per million tokens is millionths of a dollar.
function tokenCost(tokens: z.output<typeof tokensSchema>, rates: Rates): number {
  const written1h = tokens.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const written5m = Math.max(
    tokens.cache_creation?.ephemeral_5m_input_tokens ?? 0,
    (tokens.cache_creation_input_tokens ?? 0) - written1h,
  );
  return (
    (tokens.input_tokens ?? 0) * rates.input +
    (tokens.output_tokens ?? 0) * rates.output +
    (tokens.cache_read_input_tokens ?? 0) * rates.cache_read +
    written5m * rates.cache_write_5m +
    written1h * rates.cache_write_1h
  );
}

function usageCost(usage: Usage, model: string, inputs: CostInputs, prices: PriceTable): number {
  const rates = prices(model);
  const iterationCosts = (usage.iterations ?? []).map((one) => tokenCost(one, prices(one.model ?? model)));
  const ofIterations = iterationCosts.reduce((sum, cost) => sum + cost, 0);
  const region = usage.inference_geo ?? inputs.region ?? "";
  const multiplier =
    ((usage.speed ?? inputs.speed) === "fast" ? rates.fast_multiplier : 1) *
    (["", "global", "not_available"].includes(region) ? 1 : PINNED_REGION_MULTIPLIER);
  const searches = usage.server_tool_use?.web_search_requests ?? 0;
  const cost = Math.max(ofIterations, tokenCost(usage, rates)) * multiplier + searches * WEB_SEARCH_MICRO_USD;
  return cost > 0 ? Math.max(Math.round(cost), 1) : 0;
}

/** What a reply has cost so far, in millionths of a dollar: exact once it is final, and until then an estimate. */
export function costMicroUsd(inputs: CostInputs, reading: Reading, elapsedMs: number, prices: PriceTable): number {
  const model = reading.model ?? inputs.model;
  if (reading.usage && reading.final) return usageCost(reading.usage, model, inputs, prices);
  const usage = reading.usage ?? { input_tokens: Math.min(inputs.bodyBytes / BYTES_PER_TOKEN, LARGEST_CONTEXT_TOKENS) };
  // Thinking is billed in full though little of it is streamed, so time counts as well as text.
  const guess = Math.max(reading.contentBytes / BYTES_PER_TOKEN, (elapsedMs / 1000) * UNSEEN_TOKENS_PER_SECOND);
  const estimate = {
    ...usage,
    output_tokens: Math.max(usage.output_tokens ?? 0, Math.min(guess, inputs.maxTokens)),
    server_tool_use: { web_search_requests: reading.searches },
  };
  return usageCost(estimate, model, inputs, prices);
}

/** The most that a request can come to. Until the reply gives its size, the input is taken to fill the context. */
export function ceilingMicroUsd(inputs: CostInputs, reading: Reading, prices: PriceTable): number {
  const fullContext = { cache_creation: { ephemeral_1h_input_tokens: LARGEST_CONTEXT_TOKENS } };
  const input = reading.usage && !inputs.hasServerTools ? reading.usage : fullContext;
  return usageCost({ ...input, output_tokens: inputs.maxTokens }, reading.model ?? inputs.model, inputs, prices);
}
