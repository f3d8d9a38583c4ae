import type { Reply } from "./rest.ts";

export type RateLimit = {
  /** It begins with the first request whose method and path, as in "POST /repos/a/b/issues", hold this text. */
  from: string;
  seconds: number;
  /** GitHub sends `retry-after` with only some of its secondary limits. */
  kind: "hourly" | "secondary" | "secondary, with no time";
};

const HOUR_MS = 3_600_000;

/** GitHub's limits on its API. While one lasts, every request is refused. */
export function createRateLimiter(now: () => number) {
  let limit: (RateLimit & { endsAtMs?: number }) | undefined;
  let refused: string[] = [];
  const hourly = (remaining: number, resetMs: number) => ({
    "x-ratelimit-limit": "5000",
    "x-ratelimit-remaining": String(remaining),
    "x-ratelimit-reset": String(Math.ceil(resetMs / 1000)),
  });

  return {
    /** What every reply carries. */
    headers: () => hourly(4000, now() + HOUR_MS),
    refusal(request: string): Reply | undefined {
      if (limit && request.includes(limit.from)) limit.endsAtMs ??= now() + limit.seconds * 1000;
      if (!limit?.endsAtMs || now() >= limit.endsAtMs) return undefined;
      refused.push(request);
      if (limit.kind === "hourly")
        return [403, { message: "API rate limit exceeded for user ID 1." }, hourly(0, limit.endsAtMs)];
      const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
      const seconds = String(Math.ceil((limit.endsAtMs - now()) / 1000));
      return [403, { message }, limit.kind === "secondary" ? { "retry-after": seconds } : {}];
    },
    set(next?: RateLimit): void {
      limit = next;
      refused = [];
    },
    refused: () => refused,
  };
}
