import * as z from "zod";
import { tryParseJson } from "../../../lib/lines.ts";
import type { CostInputs } from "./cost.ts";

const LARGEST_MAX_TOKENS = 1_000_000;
/** Tools that the vendor defines and the client runs. Any other typed tool runs on the vendor's side. */
const CLIENT_TOOL = /^(custom$|(bash|text_editor|computer|memory|tool_search_tool_(regex|bm25))(_\d{8})?$)/;

const requestSchema = z.looseObject({
  model: z.string(),
  max_tokens: z.number().min(0).optional(),
  speed: z.string().nullish(),
  inference_geo: z.string().nullish(),
  tools: z.array(z.object({ type: z.string().nullish() })).nullish(),
  mcp_servers: z.array(z.unknown()).nullish(),
});

function hasUrlSource(value: unknown): boolean {
  const pending = [value];
  while (pending.length > 0) {
    const item = pending.pop();
    if (Array.isArray(item)) for (const element of item) pending.push(element);
    else if (typeof item === "object" && item !== null) {
      const block: { type?: unknown; source?: unknown; content?: unknown } = item;
      if (block.type === "url") return true;
      pending.push(block.source, block.content);
    }
  }
  return false;
}

/**
 * Reads a Messages request. `outsideReach` names the first thing in it that would have the vendor's servers contact
 * another host.
 */
export function readModelRequest(body: Buffer): { inputs: CostInputs; outsideReach(): string | undefined } | undefined {
  const request = requestSchema.safeParse(tryParseJson(body.toString())).data;
  if (!request) return undefined;
  const serverTools = (request.tools ?? []).flatMap(({ type }) => (type && !CLIENT_TOOL.test(type) ? [type] : []));
  if (request.mcp_servers?.length) serverTools.push("mcp_servers");
  return {
    inputs: {
      model: request.model,
      maxTokens: Math.min(request.max_tokens ?? LARGEST_MAX_TOKENS, LARGEST_MAX_TOKENS),
      bodyBytes: body.length,
      speed: request.speed ?? undefined,
      region: request.inference_geo ?? undefined,
      hasServerTools: serverTools.length > 0,
    },
    outsideReach: () =>
      serverTools.find((type) => !type.startsWith("advisor_")) ??
      (hasUrlSource([request.messages, request.system]) ? "a file given by URL" : undefined),
  };
}
