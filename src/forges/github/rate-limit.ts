import * as z from "zod";

/** A reply from GitHub's API. The names of its headers are in lower case. */
export type GithubReply = { status: number; headers: Record<string, unknown>; json: unknown };

const UNSTATED_WAIT_MS = 60_000;
/** No limit of GitHub's is counted over more than an hour. */
export const LONGEST_RATE_LIMIT_MS = 3_600_000;

const errorSchema = z.object({ message: z.string() });

/**
 * How long GitHub asks to be left alone, or undefined if the reply is not about a rate limit. A missing right is a 403
 * too, and a secondary limit may show only in the message.
 */
export function rateLimitWaitMs({ status, headers, json }: GithubReply, nowMs: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const isUsedUp = headers["x-ratelimit-remaining"] === "0";
  const isNamed = /rate limit|abuse detection/i.test(errorSchema.safeParse(json).data?.message ?? "");
  if (status === 403 && !isUsedUp && !isNamed && headers["retry-after"] === undefined) return undefined;
  // Every reply has a reset time, but it is that of the hourly limit alone.
  const untilResetMs = isUsedUp ? Number(headers["x-ratelimit-reset"]) * 1000 - nowMs : 0;
  const statedMs = [Number(headers["retry-after"]) * 1000, untilResetMs].filter((ms) => ms > 0);
  return statedMs.length === 0 ? UNSTATED_WAIT_MS : Math.min(Math.max(...statedMs), LONGEST_RATE_LIMIT_MS);
}

export function describeRateLimit(waitMs: number): string {
  return `GitHub's rate limit allows no request for ${Math.ceil(waitMs / 1000)} s`;
}
