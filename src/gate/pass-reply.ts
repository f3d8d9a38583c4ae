import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";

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
  reply.on("error", () => response.destroy()).pipe(response);
  if (!response.destroyed) await new Promise((resolve) => response.once("close", resolve));
  if (!reply.complete) reply.destroy();
}

export function answer(response: ServerResponse, status: number, headers: OutgoingHttpHeaders, body: string | Buffer) {
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}
