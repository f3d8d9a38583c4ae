import { expect, test } from "vitest";
import { rateLimitWaitMs } from "./rate-limit.ts";

const NOW_MS = 1_000_000;
const hourly = (remaining, reset) => ({ "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset });
const SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";

test.each([
  ["the last request that is allowed", 200, hourly("0", "1100"), "", undefined],
  ["a missing right", 403, hourly("4000", "1100"), "Resource not accessible by personal access token", undefined],
  ["an outage", 503, { "retry-after": "5" }, "", undefined],
  ["the hourly limit", 403, hourly("0", "1100"), "API rate limit exceeded for user ID 1.", 100_000],
  ["a reset time that has passed by our clock", 403, hourly("0", "900"), "", 60_000],
  ["a secondary limit with a time", 403, { ...hourly("4000", "4000"), "retry-after": "7" }, SECONDARY, 7000],
  ["a secondary limit with no time", 403, hourly("4000", "4000"), SECONDARY, 60_000],
  ["both limits", 429, { ...hourly("0", "1100"), "retry-after": "7" }, SECONDARY, 100_000],
  ["a bare 429", 429, {}, "", 60_000],
  ["a time that is no number", 429, { "retry-after": "soon" }, "", 60_000],
  ["a time that never comes", 429, { "retry-after": "1e99" }, "", 3_600_000],
])("%s", (_name, status, headers, message, expected) => {
  expect(rateLimitWaitMs({ status, headers, json: { message } }, NOW_MS)).toBe(expected);
});
