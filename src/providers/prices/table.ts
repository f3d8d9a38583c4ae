import { isFree, type Price } from "../../policy/model.ts";
import { DEFAULT_PROVIDER } from "../provider.ts";
import { findService } from "../services/index.ts";
import { LIST_PRICES, type ListPrice, listedOutputLimit } from "./list.ts";

/** US dollars for a million tokens of each kind. */
export type Rates = Record<"input" | "output" | "cache_read" | "cache_write_5m" | "cache_write_1h", number>;

/** What a price depends on besides the model that answered. `speed` is fast mode, or the service tier. */
export type Terms = { askedFor?: string; promptTokens?: number; speed?: string };

export type PriceTable = ReturnType<typeof priceTable>;

/** The dearest that a faster tier has been sold at. */
const HIGHEST_FAST_MULTIPLIER = 6;
const USUAL_SPEED = /^(|standard|default|auto|scale|on_demand)$/;

function speedMultiplier(
  { fast_multiplier = HIGHEST_FAST_MULTIPLIER, flex_multiplier = 1 }: ListPrice,
  speed: string,
): number {
  if (speed === "flex") return flex_multiplier;
  if (USUAL_SPEED.test(speed)) return 1;
  return speed === "fast" || speed === "priority"
    ? fast_multiplier
    : Math.max(fast_multiplier, HIGHEST_FAST_MULTIPLIER);
}

function ratesAt(price: ListPrice, { promptTokens = 0, speed = "" }: Terms, markup = 1): Rates {
  const isLong = promptTokens > (price.long_prompt_tokens ?? Infinity);
  const times = markup * speedMultiplier(price, speed);
  const forInput = times * (isLong ? 2 : 1);
  return {
    input: price.input * forInput,
    output: price.output * times * (isLong ? 1.5 : 1),
    cache_read: (price.cache_read ?? price.input / 10) * forInput,
    cache_write_5m: (price.cache_write_5m ?? price.input * 1.25) * forInput,
    cache_write_1h: (price.cache_write_1h ?? price.input * 2) * forInput,
  };
}

function highestOf(prices: Price[]): Price {
  const top = (kind: keyof Rates) => Math.max(...prices.map((price) => ratesAt(price, {})[kind]));
  return {
    input: top("input"),
    output: top("output"),
    cache_read: top("cache_read"),
    cache_write_5m: top("cache_write_5m"),
    cache_write_1h: top("cache_write_1h"),
    fast_multiplier: Math.max(HIGHEST_FAST_MULTIPLIER, ...prices.map((price) => price.fast_multiplier ?? 1)),
  };
}

const undated = (model: string) => model.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "");

/** Resellers put the maker's name in front, and some write Claude's versions with a dot. */
function makersName(model: string): string {
  const name = undated(model).replace(/^(anthropic|openai)[./]/, "");
  return name.startsWith("claude-") ? name.replaceAll(".", "-") : name;
}

/** A model with open weights has no one price: sellers differ severalfold. */
const SOLD_AT_LIST_PRICE = /^(claude-|gpt-\d|o\d|gemini-|grok-)/;
const LISTED = new Map(Object.entries(LIST_PRICES));

let library: typeof import("./library.ts") | undefined;

/** Whose prices they are. */
type Seller = { provider: string; url?: string; isKeyless?: boolean };

/**
 * A price is the owner's, or else from our list, or else from the library, or else the highest. Names match whole, but
 * for a date at the end: a new model must not inherit an older, cheaper one's price.
 */
export function priceTable(ownersPrices: Record<string, Price> = {}, seller: Seller = { provider: DEFAULT_PROVIDER }) {
  const owners = new Map(Object.entries(ownersPrices));
  const highest = highestOf(Object.values({ ...LIST_PRICES, ...ownersPrices }));
  const { markup = 1, priceList } = findService(seller.provider);

  function byOwner(model: string): Price | undefined {
    const names = [model, undated(model)];
    const here = [...names, "*"].map((name) => owners.get(`${seller.provider}:${name}`));
    // A local model's name may be on sale elsewhere.
    const anywhere = names
      .map((name) => owners.get(name))
      .filter((price) => price && (seller.isKeyless || !isFree(price)));
    return [...here, ...anywhere].find(Boolean);
  }

  /** The seller's own price, or else the maker's. */
  function inLibrary(model: string, { promptTokens }: Terms, tier?: string) {
    const own = priceList ? { providerId: priceList } : { providerApiUrl: seller.url };
    const find = (name: string, whose: object) => library?.findPrice(name, whose, promptTokens, tier);
    const sellers = find(model, own) ?? find(undated(model), own);
    const price = sellers ?? (SOLD_AT_LIST_PRICE.test(makersName(model)) ? find(makersName(model), {}) : undefined);
    return price && { price, markup: sellers ? 1 : markup };
  }

  function libraryRates(model: string, terms: Terms): Rates | undefined {
    const usual = inLibrary(model, terms);
    const atTier = usual && terms.speed ? inLibrary(model, terms, terms.speed) : undefined;
    // The library gives the usual price for a tier that it does not know.
    if (atTier && atTier.price.input !== usual?.price.input) return ratesAt(atTier.price, {}, atTier.markup);
    return usual && ratesAt(usual.price, terms, usual.markup);
  }

  return {
    /** Comes before the first question about a model. It loads the library, if that model needs it. */
    async prepare(model: string): Promise<void> {
      if (!byOwner(model) && !LISTED.has(makersName(model))) library ??= await import("./library.ts");
    },
    rates(model: string, terms: Terms = {}): Rates {
      const own = byOwner(model);
      if (own) return ratesAt(own, terms);
      const listed = LISTED.get(makersName(model));
      if (listed) return ratesAt(listed, terms, markup);
      // A local server may answer under another name than the one that the owner priced.
      return libraryRates(model, terms) ?? ratesAt(byOwner(terms.askedFor ?? model) ?? highest, terms);
    },
    /** The most tokens that the model writes in one reply, if that is known. */
    outputLimit(model: string): number | undefined {
      const known = byOwner(model)?.max_output_tokens ?? listedOutputLimit(makersName(model));
      return known ?? inLibrary(model, {})?.price.max_output_tokens;
    },
  };
}
