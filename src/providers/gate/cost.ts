import * as z from "zod";
import type { PriceTable, Rates } from "../prices/table.ts";

const WEB_SEARCH_MICRO_USD = 10_000;
const PINNED_REGION_MULTIPLIER = 1.1;
const LARGEST_CONTEXT_TOKENS = 1_000_000;
/** The ledger adds a cost and takes it away again. With a far larger one, rounding would wipe out the day's total. */
const HIGHEST_MICRO_USD = 1e12;
// Estimates lean high, so that cutting a reply short is no way to get it cheaply.
const BYTES_PER_TOKEN = 3;
const UNSEEN_TOKENS_PER_SECOND = 100;

export const count = z.number().min(0).nullish();
const tokensSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cache_creation: z.object({ ephemeral_5m_input_tokens: count, ephemeral_1h_input_tokens: count }).nullish(),
});

type Tokens = z.output<typeof tokensSchema>;

/** As the Messages API gives it. The other formats' counts are put in this form. */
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
  /** Without one, the model's own limit holds. */
  maxTokens?: number;
  /** How many answers it asks for, each up to that limit. */
  choices?: number;
  bodyBytes: number;
  /** All of its input is text in the body, so it has no more tokens than bytes. */
  isAllText?: boolean;
  /** Searches that it will be charged for, and that the reply does not count. */
  searches?: number;
  /** Fast mode, or the service tier. */
  speed?: string;
  region?: string;
  /** It asks for cache writes that cost double, and that the reply counts with the usual ones. */
  hasLongCache?: boolean;
  /** The vendor's own tools can feed the model more input after its reply has begun. */
  hasServerTools: boolean;
};

/** What has been seen of a reply. */
export type Reading = {
  model?: string;
  usage?: Usage;
  /** The counts in `usage` are the last ones. */
  final: boolean;
  /** How the reply said that it was over. One that stops without this was cut short. */
  ending?: "whole" | "error";
  contentBytes: number;
  searches: number;
};

export const NOTHING_READ: Reading = { final: false, contentBytes: 0, searches: 0 };

// Tokens times dollars per million tokens is millionths of a dollar.
function tokenCost(tokens: Tokens, rates: Rates): number {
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

const promptTokensIn = (tokens: Tokens) =>
  tokenCost(tokens, { input: 1, output: 0, cache_read: 1, cache_write_5m: 1, cache_write_1h: 1 });

function usageCost(usage: Usage, model: string, inputs: CostInputs, prices: PriceTable): number {
  // A server may ignore the tier that was asked for, so only the reply's word lowers the price.
  const speeds = usage.speed ? [usage.speed] : [inputs.speed, undefined];
  function costAt(tokens: Tokens, name: string, speed: string | undefined): number {
    const rates = prices.rates(name, { askedFor: inputs.model, speed, promptTokens: promptTokensIn(tokens) });
    const long = rates.cache_write_5m * 2;
    return tokenCost(tokens, inputs.hasLongCache ? { ...rates, cache_write_5m: long, cache_write_1h: long } : rates);
  }
  const costOf = (tokens: Tokens, name: string) => Math.max(...speeds.map((speed) => costAt(tokens, name, speed)));
  const iterationCosts = (usage.iterations ?? []).map((one) => costOf(one, one.model ?? model));
  const ofIterations = iterationCosts.reduce((sum, cost) => sum + cost, 0);
  const region = usage.inference_geo ?? inputs.region ?? "";
  const multiplier = ["", "global", "not_available"].includes(region) ? 1 : PINNED_REGION_MULTIPLIER;
  const searches = Math.max(usage.server_tool_use?.web_search_requests ?? 0, inputs.searches ?? 0);
  const cost = Math.max(ofIterations, costOf(usage, model)) * multiplier + searches * WEB_SEARCH_MICRO_USD;
  return cost > 0 ? Math.min(Math.max(Math.round(cost), 1), HIGHEST_MICRO_USD) : 0;
}

function mostOutputTokens({ model, maxTokens, choices = 1 }: CostInputs, prices: PriceTable): number {
  return Math.min(maxTokens ?? prices.outputLimit(model) ?? Infinity, LARGEST_CONTEXT_TOKENS) * choices;
}

/** What a reply has cost so far, in millionths of a dollar: exact once it is final, and until then an estimate. */
export function costMicroUsd(inputs: CostInputs, reading: Reading, elapsedMs: number, prices: PriceTable): number {
  const model = reading.model ?? inputs.model;
  if (reading.usage && reading.final) return usageCost(reading.usage, model, inputs, prices);
  const usage = reading.usage ?? { input_tokens: Math.min(inputs.bodyBytes / BYTES_PER_TOKEN, LARGEST_CONTEXT_TOKENS) };
  // Thinking is billed in full though little of it is streamed, so time counts as well as text.
  const guess = Math.max(
    reading.contentBytes / BYTES_PER_TOKEN,
    (elapsedMs / 1000) * UNSEEN_TOKENS_PER_SECOND * (inputs.choices ?? 1),
  );
  const estimate = {
    ...usage,
    output_tokens: Math.max(usage.output_tokens ?? 0, Math.min(guess, mostOutputTokens(inputs, prices))),
    server_tool_use: { web_search_requests: reading.searches },
  };
  return usageCost(estimate, model, inputs, prices);
}

/** The most that a request can come to. Until the reply gives its size, the input is as large as it could be. */
export function ceilingMicroUsd(inputs: CostInputs, reading: Reading, prices: PriceTable): number {
  const tokens = Math.min(inputs.isAllText ? inputs.bodyBytes : Infinity, LARGEST_CONTEXT_TOKENS);
  const largest = { cache_creation: { ephemeral_1h_input_tokens: tokens } };
  const input = reading.usage && !inputs.hasServerTools ? reading.usage : largest;
  const usage = { ...input, output_tokens: mostOutputTokens(inputs, prices) };
  return usageCost(usage, reading.model ?? inputs.model, inputs, prices);
}
