// What the Responses and Chat Completions APIs share.

import * as z from "zod";
import { isObject } from "../../../lib/is-object.ts";
import { count, type Usage } from "../cost.ts";
import type { Format } from "./format.ts";
import { objectsIn } from "./objects-in.ts";

export const inputDetailsSchema = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

type Counts = {
  input: number;
  output: number;
  total: number | null | undefined;
  details: z.output<typeof inputDetailsSchema>;
};

/** Here the input includes the cached tokens, and the output includes the reasoning. */
export function toUsage({ input, output, total, details }: Counts): Usage {
  const read = Math.min(details?.cached_tokens ?? 0, input);
  const written = Math.min(details?.cache_write_tokens ?? 0, input - read);
  return {
    input_tokens: input - read - written,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    // Some servers count the reasoning only in the total.
    output_tokens: Math.max(output, (total ?? 0) - input),
  };
}

/** The first of those keys that asks for something. */
export function firstSet(request: Record<string, unknown>, keys: string[]): string | undefined {
  return keys.find((key) => (Array.isArray(request[key]) ? request[key].length > 0 : Boolean(request[key])));
}

const isLink = (value: unknown) => typeof value === "string" && !value.startsWith("data:");

/** Names a part of the input whose content is not in the request. */
export function findReference(parts: Record<string, unknown>[]): string | undefined {
  for (const part of parts) {
    const isLinked = Object.entries(part).some(
      ([key, value]) => key.endsWith("_url") && isLink(isObject(value) ? value.url : value),
    );
    // Base64 has no colon.
    const isLinkedFile = isLink(part.file_data) && String(part.file_data).includes(":");
    if (isLinked || isLinkedFile) return "a file given by URL";
    if (part.file_id) return "a stored file";
  }
  return undefined;
}

/** Text is at most a token for each byte. A picture or a document can be far more. */
export const hasMedia = (parts: Record<string, unknown>[]) =>
  parts.some(({ type }) => typeof type === "string" && /image|file|audio|video|screenshot/.test(type));

/** Whether the request, or a part of its input, asks for a longer life in the cache than the usual 30 minutes. */
export const hasLongCache = (request: Record<string, unknown>, parts: Record<string, unknown>[]) =>
  objectsIn([request.prompt_cache_options, parts.map((part) => part.prompt_cache_breakpoint)], []).some(
    ({ ttl }) => ttl && ttl !== "30m",
  );

export const OPENAI_COMMON: Pick<Format, "requestHeaders" | "error"> = {
  // Not OpenAI-Organization or OpenAI-Project: only the owner picks who pays.
  requestHeaders:
    /^(x-stainless-.+|x-codex-.+|x-openai-(subagent|internal-codex-.+)|openai-beta|originator|(session|thread)[-_]id|x-session-affinity|accept|user-agent)$/,
  error: (type, code, message) => ({ error: { message, type, param: null, code } }),
};
