import type { Price } from "../../policy/model.ts";

/** US dollars for a million tokens of each kind, and what fast mode multiplies them by. */
export type Rates = Required<Price>;

// The vendor's list prices. A model whose price rises with the prompt's length is listed at its dearest.
// A lab test compares the newest models' prices with those built into the pinned Claude Code.
const LIST_PRICES: Record<string, Price> = {
  "claude-fable-5-2": { input: 8, output: 40, cache_read: 0.2 },
  "claude-fable-5-1": { input: 10, output: 50, cache_read: 0.25 },
  "claude-fable-5": { input: 10, output: 50 },
  "claude-mythos-5-2": { input: 8, output: 40, cache_read: 0.2 },
  "claude-mythos-5-1": { input: 10, output: 50, cache_read: 0.25 },
  "claude-mythos-5": { input: 10, output: 50 },
  "claude-opus-5-6": { input: 4, output: 20, cache_read: 0.2 },
  "claude-opus-5-5": { input: 4, output: 20, cache_read: 0.2, fast_multiplier: 2 },
  "claude-opus-5": { input: 5, output: 25, fast_multiplier: 2 },
  "claude-opus-4-8": { input: 5, output: 25, fast_multiplier: 2 },
  "claude-opus-4-7": { input: 5, output: 25 },
  "claude-opus-4-6": { input: 5, output: 25 },
  "claude-opus-4-5": { input: 5, output: 25 },
  "claude-opus-4-1": { input: 15, output: 75 },
  "claude-opus-4": { input: 15, output: 75 },
  "claude-sonnet-5-6": { input: 2, output: 10, cache_read: 0.1 },
  "claude-sonnet-5-5": { input: 2, output: 10, cache_read: 0.1 },
  "claude-sonnet-5": { input: 2, output: 10 },
  "claude-sonnet-4-6": { input: 3, output: 15 },
  "claude-sonnet-4-5": { input: 3, output: 15 },
  "claude-sonnet-4": { input: 3, output: 15 },
  "claude-haiku-5-5": { input: 0.5, output: 2.5 },
  "claude-haiku-4-5": { input: 1, output: 5 },
};

/** The dearest that fast mode has been sold at. */
const HIGHEST_FAST_MULTIPLIER = 6;

function toRates(price: Price): Rates {
  return {
    cache_read: price.input / 10,
    cache_write_5m: price.input * 1.25,
    cache_write_1h: price.input * 2,
    fast_multiplier: HIGHEST_FAST_MULTIPLIER,
    ...price,
  };
}

export type PriceTable = (model: string) => Rates;

/** Names match whole, but for a date at the end: a new model must not inherit an older, cheaper one's price. */
export function priceTable(ownersPrices: Record<string, Price> = {}): PriceTable {
  const prices = Object.entries({ ...LIST_PRICES, ...ownersPrices });
  const table = new Map(prices.map(([model, price]) => [model, toRates(price)]));
  const top = (kind: keyof Rates) => Math.max(...[...table.values()].map((rates) => rates[kind]));
  const highest: Rates = {
    input: top("input"),
    output: top("output"),
    cache_read: top("cache_read"),
    cache_write_5m: top("cache_write_5m"),
    cache_write_1h: top("cache_write_1h"),
    fast_multiplier: top("fast_multiplier"),
  };
  return (model) => table.get(model) ?? table.get(model.replace(/-\d{8}$/, "")) ?? highest;
}

/** The model that an alias such as "opus" stands for: the newest of its family, which is listed first. */
export function expandModelName(model: string): string {
  return Object.keys(LIST_PRICES).find((name) => name.startsWith(`claude-${model}-`)) ?? model;
}
