import type { Readable } from "node:stream";
import type { Exchange } from "./route.ts";

const MAX_HELD_BYTES = 96 * 1024 ** 2;

/** `busy`: too much is held for other requests. `gone`: the box hung up. */
type HeldBody = Buffer | "too-large" | "busy" | "gone";
export type HoldBody = (exchange: Pick<Exchange, "request" | "response">, maxBytes: number) => Promise<HeldBody>;

/** Reads whole request bodies, for routes that judge one before they send it. All of them share one budget. */
export function bodyHolder(budgetBytes = MAX_HELD_BYTES): HoldBody {
  let heldBytes = 0;
  return ({ request, response }, maxBytes) =>
    new Promise((resolve) => {
      if (response.destroyed) return resolve("gone");
      if (Number(request.headers["content-length"]) > maxBytes) return resolve("too-large");
      let chunks: Buffer[] = [];
      let size = 0;
      const finish = (body: HeldBody) => {
        request.off("data", onData).off("end", onEnd);
        chunks = [];
        resolve(body);
      };
      const onData = (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        heldBytes += chunk.length;
        if (size > maxBytes) finish("too-large");
        else if (heldBytes > budgetBytes) finish("busy");
      };
      const onEnd = () => finish(Buffer.concat(chunks));
      request.on("data", onData).on("end", onEnd);
      response.once("close", () => {
        heldBytes -= size;
        finish("gone");
      });
    });
}

/** The whole of an upstream's reply. Throws if it is longer than `maxBytes`. */
export async function readReply(reply: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`The reply is longer than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
