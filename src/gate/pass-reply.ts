import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";

/** Headers cross a credential route only by name, in both directions. */
export function headersNamed(headers: IncomingHttpHeaders, names: RegExp): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}

/** Streams a reply to the box. If either side breaks off, so does the other: a cut reply never looks whole. */
export async function passReply(
  reply: IncomingMessage,
  response: ServerResponse,
  headers: OutgoingHttpHeaders,
): Promise<void> {
  response.writeHead(reply.statusCode ?? 502, headers);
  if (reply.readableLength === 0) response.flushHeaders();
  await pipeline(reply, response).catch(() => {});
}

export function answer(response: ServerResponse, status: number, headers: OutgoingHttpHeaders, body: string | Buffer) {
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}
