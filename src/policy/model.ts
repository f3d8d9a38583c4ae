import * as z from "zod";

const DEFAULT_DAILY_CAP_USD = 50;
const CAP_HINT = 'must be a number of US dollars, 0 or more, or "off"';

function canCarryToken(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.username || url.password || url.search || url.hash) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && url.hostname === "127.0.0.1");
}

const rate = z.number().positive("must be more than 0, in US dollars for a million tokens");

const priceSchema = z.strictObject({
  input: rate,
  output: rate,
  cache_read: rate.optional(),
  cache_write_5m: rate.optional(),
  cache_write_1h: rate.optional(),
  fast_multiplier: z.number().min(1, "must be at least 1").optional(),
});

export type Price = z.output<typeof priceSchema>;

export const modelSchema = z.strictObject({
  url: z
    .string()
    .refine(canCarryToken, "must be an https:// address with no user name, query or fragment")
    .default("https://api.anthropic.com")
    .describe("The model API's address. The gate sends the agent's requests there, together with your credential."),
  daily_cap_usd: z
    .union([z.number().min(0, CAP_HINT), z.literal("off")], CAP_HINT)
    .optional()
    .describe(
      `The most that this box may spend on the model per day (UTC), in US dollars, or "off". If unset, ${DEFAULT_DAILY_CAP_USD} with an API key, and off with a subscription.`,
    ),
  prices: z
    .record(z.string().min(1), priceSchema)
    .optional()
    .describe(
      'Prices in US dollars per million tokens, for new models or your own rates: { "claude-next" = { input = 5, output = 25 } }. A model with no known price is counted at the highest price.',
    ),
});

export type ModelWalls = z.output<typeof modelSchema>;

/** The cap in force, or null if there is none. A subscription is not billed by the token. */
export function dailyCapUsd(model: ModelWalls, isSubscription: boolean): number | null {
  if (model.daily_cap_usd === "off") return null;
  return model.daily_cap_usd ?? (isSubscription ? null : DEFAULT_DAILY_CAP_USD);
}
