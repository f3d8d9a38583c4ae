import type { IncomingMessage } from "node:http";
import { PassThrough, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import * as z from "zod";
import { readReply } from "../../../gate/held-body.ts";
import { readLines, tryParseJson } from "../../../lib/lines.ts";
import { type Reading, type Usage, usageSchema } from "./cost.ts";

const MAX_MESSAGE_BYTES = 32 * 1024 ** 2;

const messageSchema = z.object({ model: z.string().optional(), usage: usageSchema });
const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message_start"), message: messageSchema }),
  z.object({ type: z.literal("message_delta"), usage: usageSchema }),
  z.object({ type: z.literal("content_block_start"), content_block: z.object({ type: z.string() }) }),
  z.object({ type: z.literal("content_block_delta"), delta: z.record(z.string(), z.unknown()) }),
]);

export const NOTHING_READ: Reading = { final: false, contentBytes: 0, searches: 0 };

/** Later counts are cumulative, so they replace earlier ones. A null stands for no news. */
function updated(usage: Usage | undefined, later: Usage): Usage {
  return { ...usage, ...Object.fromEntries(Object.entries(later).filter(([, value]) => value !== null)) };
}

function afterEvent(reading: Reading, event: z.output<typeof eventSchema>): Reading {
  switch (event.type) {
    case "message_start":
      return { ...reading, ...event.message };
    case "message_delta":
      return { ...reading, usage: updated(reading.usage, event.usage), final: true };
    case "content_block_start": {
      const isSearch = event.content_block.type === "web_search_tool_result";
      return { ...reading, final: false, searches: reading.searches + Number(isSearch) };
    }
    case "content_block_delta": {
      const { text, thinking, partial_json } = event.delta;
      const content = text ?? thinking ?? partial_json;
      const bytes = typeof content === "string" ? Buffer.byteLength(content) : 0;
      return { ...reading, contentBytes: reading.contentBytes + bytes };
    }
  }
}

// These flush settings make a stream that was cut short give up what it has, rather than fail.
function decoderFor(encoding = "identity"): Transform | undefined {
  if (encoding === "identity") return new PassThrough();
  if (encoding === "gzip" || encoding === "deflate") return createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  if (encoding === "br") return createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  return undefined;
}

/**
 * Reads the usage from a copy of a reply, while the reply itself flows to the box untouched. Resolves when the reply
 * has ended or was cut: to false if it could not be decoded.
 */
export async function readUsage(reply: IncomingMessage, onReading: (reading: Reading) => void): Promise<boolean> {
  const copy = decoderFor(reply.headers["content-encoding"]?.toLowerCase());
  if (!copy) return false;
  reply.on("data", (chunk) => copy.destroyed || copy.write(chunk));
  reply.once("end", () => copy.end()).once("close", () => copy.end());
  try {
    if (!reply.headers["content-type"]?.includes("text/event-stream")) {
      const body = await readReply(copy, MAX_MESSAGE_BYTES);
      const message = messageSchema.safeParse(tryParseJson(body.toString())).data;
      onReading({ ...NOTHING_READ, ...message, final: message !== undefined, contentBytes: body.length });
      return true;
    }
    let reading = NOTHING_READ;
    for await (const line of readLines(copy, MAX_MESSAGE_BYTES)) {
      const event = line.startsWith("data:") ? eventSchema.safeParse(tryParseJson(line.slice(5))).data : undefined;
      if (!event) continue;
      reading = afterEvent(reading, event);
      onReading(reading);
    }
    return true;
  } catch {
    return false;
  }
}
