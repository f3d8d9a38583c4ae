import type { IncomingMessage } from "node:http";
import * as z from "zod";
import { API_HOST, authorization } from "../../../forges/github/hosts.ts";
import { describeRateLimit, type GithubReply, rateLimitWaitMs } from "../../../forges/github/rate-limit.ts";
import { readReply } from "../../../gate/held-body.ts";
import type { Log } from "../../../gate/log/log.ts";
import { loggedPath } from "../../../gate/log/logged-path.ts";
import type { UpstreamRequest } from "../../../gate/route.ts";
import { errorMessage } from "../../../lib/failure.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import { quotedLine } from "../../../lib/plain-text.ts";
import { GithubFailure } from "../failure.ts";
import type { Problem } from "../protocol.ts";

const ANSWER_WITHIN_MS = 30_000;
/** A page of 50 texts of the greatest length fits. */
const MAX_REPLY_BYTES = 16 * 1024 ** 2;
const KINDS: Record<number, Problem["kind"]> = {
  301: "missing",
  307: "missing",
  401: "rejected",
  403: "forbidden",
  404: "missing",
  410: "missing",
  422: "invalid",
};

export type Send = (request: UpstreamRequest, signal: AbortSignal) => Promise<IncomingMessage>;
type Request = { method?: string; target: string; body?: object; etag?: string; expected?: number };

const errorsSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string().optional() })).catch([]),
});
const errorsIn = (json: unknown) => errorsSchema.safeParse(json).data ?? { message: undefined, errors: [] };

/** GraphQL reports its errors under status 200. What is not found is also null in the data, which says enough. */
function effectiveStatus(status: number, json: unknown): number {
  const types = status === 200 ? errorsIn(json).errors.map(({ type }) => type) : [];
  if (types.includes("RATE_LIMITED") || types.includes("RATE_LIMIT")) return 429;
  if (types.includes("FORBIDDEN")) return 403;
  return types.some((type) => type !== "NOT_FOUND") ? 502 : status;
}

function failure({ status, json }: GithubReply): GithubFailure {
  const { message, errors } = errorsIn(json);
  const said = quotedLine([message, ...errors.map((error) => error.message)].filter(Boolean).join(": "), 300);
  return new GithubFailure({ kind: KINDS[status] ?? "failed", text: `GitHub answered ${status} ${said}.` });
}

/** Makes one request with the token, and logs it. It follows no redirect, and throws for a status that is not expected. */
export function createApi(send: Send, log: Log) {
  // GitHub may ban a client that goes on asking during a rate limit.
  let limitedUntilMs = 0;
  const limited = (waitMs = limitedUntilMs - Date.now()) =>
    new GithubFailure({ kind: "rate-limit", text: `${describeRateLimit(waitMs)}.`, waitMs });

  async function exchange(token: string, { method = "GET", target, body, etag }: Request): Promise<GithubReply> {
    const subject = { host: API_HOST, port: 443, method, path: loggedPath(target) };
    const close = log.open({ kind: "http", verdict: "allowed", rule: "github-tasks", ...subject });
    if (!close) throw new Error("the gate's log cannot be written");
    const headers = {
      authorization: authorization(API_HOST, token),
      accept: "application/vnd.github+json",
      "content-type": "application/json",
      "user-agent": "walledbox-tasks",
      "x-github-api-version": "2022-11-28",
      ...(etag && { "if-none-match": etag }),
    };
    const place = { origin: new URL(`https://${API_HOST}`), namedByOwner: false, listed: true };
    const bytes = Buffer.from(body ? JSON.stringify(body) : "");
    try {
      const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
      const reply = await send({ ...place, method, target, headers, body: bytes }, signal);
      const text = await readReply(reply, MAX_REPLY_BYTES);
      close({ status: reply.statusCode, bytesOut: bytes.length, bytesIn: text.length });
      const json = tryParseJson(text.toString());
      return { status: effectiveStatus(reply.statusCode ?? 0, json), headers: reply.headers, json };
    } catch (error) {
      close({ verdict: "failed", error: errorMessage(error) });
      throw error;
    }
  }

  return async (token: string, request: Request): Promise<GithubReply> => {
    if (Date.now() < limitedUntilMs) throw limited();
    const reply = await exchange(token, request).catch((error) => {
      throw new GithubFailure({ kind: "failed", text: `No answer came from GitHub: ${errorMessage(error)}` });
    });
    const waitMs = rateLimitWaitMs(reply, Date.now());
    if (waitMs !== undefined) {
      limitedUntilMs = Date.now() + waitMs;
      throw limited();
    }
    if (reply.status >= 300 && reply.status !== request.expected) throw failure(reply);
    return reply;
  };
}
