import type { ServerResponse } from "node:http";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { constants, createBrotliCompress, createGzip } from "node:zlib";
import { type Message, newId, streamEvents } from "./message.ts";
import type { Script } from "./script.ts";

type Headers = Record<string, string>;
type Delivery = { stream?: boolean; encoding?: Script["encoding"]; headers?: Headers; pauseMs?: number; cut?: boolean };

export function sendJson(response: ServerResponse, status: number, value: object, headers?: Headers): void {
  response.writeHead(status, { "content-type": "application/json", "request-id": newId("req"), ...headers });
  response.end(JSON.stringify(value));
}

export function sendError(
  response: ServerResponse,
  { status, headers, ...error }: { status: number; type: string; message: string; details?: object; headers?: Headers },
): void {
  sendJson(response, status, { type: "error", error, request_id: newId("req") }, headers);
}

/** Compressors flush at each write, so that a compressed stream is still a stream. */
function openBody(response: ServerResponse, encoding: Script["encoding"]): Writable {
  if (!encoding) return response;
  const compressor =
    encoding === "gzip"
      ? createGzip({ flush: constants.Z_SYNC_FLUSH })
      : createBrotliCompress({ flush: constants.BROTLI_OPERATION_FLUSH });
  compressor.pipe(response);
  return compressor;
}

function splitReply(message: Message, { stream, cut }: Delivery): string[] {
  if (!stream) {
    const json = JSON.stringify(message);
    return [cut ? json.slice(0, json.lastIndexOf('"usage"')) : json];
  }
  const events = streamEvents(message).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  // A cut stream lacks the end of its last block, its final count and its end.
  return cut ? events.slice(0, -3) : events;
}

export async function sendMessage(response: ServerResponse, message: Message, delivery: Delivery): Promise<void> {
  const accepted = response.req.headers["accept-encoding"] ?? "";
  const encoding = delivery.encoding && accepted.includes(delivery.encoding) ? delivery.encoding : undefined;
  response.writeHead(200, {
    "content-type": delivery.stream ? "text/event-stream; charset=utf-8" : "application/json",
    "request-id": newId("req"),
    ...(encoding && { "content-encoding": encoding }),
    ...delivery.headers,
  });
  const body = openBody(response, encoding);
  const write = (text: string) => new Promise((resolve) => body.write(text, resolve));
  const [first = "", ...rest] = splitReply(message, delivery);
  await write(first);
  if (delivery.pauseMs) await sleep(delivery.pauseMs, undefined, { ref: false });
  if (rest.length > 0) await write(rest.join(""));
  if (delivery.cut) setImmediate(() => response.socket?.destroySoon());
  else body.end();
}
