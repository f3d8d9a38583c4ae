import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { readReply } from "../../../gate/held-body.ts";
import { answer, headersNamed, passReply } from "../../../gate/pass-reply.ts";
import type { Exchange, UpstreamRequest } from "../../../gate/route.ts";
import { API_HOST, authorization, type GithubHost } from "../hosts.ts";
import { NO_LOGIN, NOT_PUBLIC, REJECTED_LOGIN, refuse } from "./refusal.ts";

const MAX_HELD_REPLY_BYTES = 8 * 1024 ** 2;
// No cookie, no credential of the box's own, and nothing that names another method or path.
const REQUEST_HEADERS =
  /^(accept|user-agent|git-protocol|if-none-match|if-modified-since|range|time-zone|graphql-features|x-github-(api-version|next-global-id))$/;
const STREAM_HEADERS = /^content-(type|length|encoding)$/;
const REPLY_HEADERS =
  /^(content-(type|length|encoding|disposition|range)|accept-ranges|location|link|etag|last-modified|cache-control|retry-after|x-ratelimit-.+|x-github-.+|x-accepted-.+)$/;

type Call = Pick<UpstreamRequest, "method" | "target" | "headers" | "body"> & { host?: GithubHost };

type Access = {
  /** The request is about the box's own repository, which an allowlist need not name. */
  isOwn: boolean;
  token?: string;
  onVerdictOnToken?(isRejected: boolean): void;
};

/** A reply that has been read whole. */
export type Held = { reply: IncomingMessage; body: Buffer };
export type Upstream = ReturnType<typeof upstreamFor>;

/**
 * The ways in which one request from the box may reach GitHub, with `token` if there is one. Redirects are never
 * followed: they go back to the box, whose next request is judged afresh. Where a method gives undefined, the box has
 * had its answer.
 */
export function upstreamFor(exchange: Exchange, host: GithubHost, { isOwn, token, onVerdictOnToken }: Access) {
  const { request, response } = exchange;
  const method = request.method ?? "GET";
  const asked = headersNamed(request.headers, REQUEST_HEADERS);

  async function send({ host: to = host, ...call }: Call): Promise<IncomingMessage | undefined> {
    const credential = token && { authorization: authorization(to, token) };
    const headers = { "user-agent": "walledbox", ...call.headers, ...credential };
    const origin = new URL(`https://${to}`);
    const reply = await exchange.send({ ...call, headers, origin, namedByOwner: false, listed: isOwn });
    if (reply) onVerdictOnToken?.(reply.statusCode === 401);
    if (reply?.statusCode !== 401) return reply;
    // A 401 would have git wait for a user name, and gh advise a login that the box cannot make.
    reply.resume();
    refuse(exchange, token ? REJECTED_LOGIN : isOwn ? NO_LOGIN : NOT_PUBLIC);
    return undefined;
  }

  async function hold(reply: IncomingMessage | undefined): Promise<Held | undefined> {
    if (!reply) return undefined;
    try {
      return { reply, body: await readReply(reply, MAX_HELD_REPLY_BYTES) };
    } catch {
      answer(response, 502, { "content-type": "text/plain" }, "walledbox: GitHub's reply was cut short or too long.\n");
      return undefined;
    }
  }

  const streamed = () => headersNamed(request.headers, STREAM_HEADERS);
  const sized = (body: Buffer, type = "application/json") => ({ "content-type": type, "content-length": body.length });

  return {
    token,
    /** Streams the request, or else sends `json` as its body, and streams the reply. */
    async relay(target: string, json?: Buffer): Promise<void> {
      const isRead = method === "GET" || method === "HEAD";
      const content = isRead ? {} : json ? sized(json) : streamed();
      const headers = { ...asked, ...content, ...headersNamed(request.headers, /^accept-encoding$/) };
      const reply = await send({ method, target, headers, body: isRead ? Buffer.alloc(0) : (json ?? request) });
      if (reply) await passReply(reply, response, headersNamed(reply.headers, REPLY_HEADERS));
    },
    /** Sends a body that has been judged, and holds the reply for the gate to read before the box does. */
    async submit(target: string, body: Buffer | Readable, type?: string): Promise<Held | undefined> {
      const headers = { ...asked, ...(Buffer.isBuffer(body) ? sized(body, type) : streamed()) };
      return hold(await send({ method, target, headers, body }));
    },
    /** A question of the gate's own to the API. */
    async ask(target: string, json?: object): Promise<Held | undefined> {
      const body = Buffer.from(json ? JSON.stringify(json) : "");
      const headers = { accept: "application/vnd.github+json", ...(json && sized(body)) };
      return hold(await send({ host: API_HOST, method: json ? "POST" : "GET", target, headers, body }));
    },
    handOn({ reply, body }: Held): void {
      answer(response, reply.statusCode ?? 502, headersNamed(reply.headers, REPLY_HEADERS), body);
    },
  };
}
