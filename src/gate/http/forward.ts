import type { IncomingMessage } from "node:http";
import type { BoundSecrets } from "../bound-secrets.ts";
import { tunnel } from "../tunnel.ts";
import type { BoxRequest } from "./box-request.ts";
import { endToEnd, serialiseHead } from "./headers.ts";
import type { RequestTarget } from "./target.ts";

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers["transfer-encoding"] !== undefined || Number(headers["content-length"] ?? 0) > 0;
}

type Way = { port: number; isTls: boolean; isWebSocket: boolean };

/** Carries a request that no route serves, and its reply, changing only the headers that concern one hop or hold a secret. */
export async function forward(
  incoming: BoxRequest,
  { host, authority, target }: RequestTarget,
  { port, isTls, isWebSocket }: Way,
  secrets: BoundSecrets,
): Promise<void> {
  const { request, response } = incoming;
  const method = request.method ?? "GET";
  // Node would send a POST that has no length as chunked, which some servers refuse.
  const needsLength = !hasBody(request) && !request.headers["content-length"] && /^(?:POST|PUT|PATCH)$/.test(method);
  // By the host that is dialled and whose certificate is checked, whatever name the box's own TLS gave. A reply to TRACE
  // repeats the request.
  const swap = isTls && port === 443 && method !== "TRACE" ? secrets.swapFor(host.text) : undefined;
  const given = endToEnd(request.rawHeaders, ["host", "expect", "http2-settings"]);
  const headers = [
    ...(swap ? ["Host", host.text, ...swap.outward(given)] : ["Host", authority, ...given]),
    ...(needsLength ? ["Content-Length", "0"] : []),
    ...(isWebSocket ? ["Connection", "Upgrade", "Upgrade", "websocket"] : []),
  ];
  const body = hasBody(request) ? request : undefined;
  const reply = await incoming.send({ host, port, isTls, method, target, headers, body });
  if (!reply) return;
  const { message, upgraded } = reply;
  const answered = swap?.inward(message.rawHeaders) ?? message.rawHeaders;
  const phrase = swap?.inward(["status", message.statusMessage ?? ""])[1] ?? message.statusMessage;

  if (upgraded) {
    if (!isWebSocket) {
      upgraded.destroy();
      throw new Error("the server switched protocols unasked");
    }
    request.socket.write(serialiseHead(`HTTP/1.1 101 ${phrase}`, answered));
    return tunnel(request.socket, upgraded, incoming.detach());
  }

  const isOnlyChunked = message.headers["transfer-encoding"]?.toLowerCase() === "chunked";
  response.sendDate = false;
  const replyHeaders = endToEnd(answered, isOnlyChunked ? ["transfer-encoding"] : []);
  response.writeHead(message.statusCode ?? 502, phrase, replyHeaders);
  // The head of a stream must not wait for its first event.
  if (!message.complete && message.readableLength === 0) response.flushHeaders();
  // A reply that was cut short must not look whole.
  message.on("error", (error) => incoming.fail(error)).pipe(response);
}
