import { createHash, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline, Readable } from "node:stream";

/** Random, so that a relay which mixes up its buffers changes the digest. */
const MEBIBYTE = randomBytes(1024 * 1024);

function* repeated(count: number): Generator<Buffer> {
  for (let sent = 0; sent < count; sent++) yield MEBIBYTE;
}

export function sendBig(response: ServerResponse, mebibytes: number): void {
  response.writeHead(200, { "content-length": mebibytes * MEBIBYTE.length });
  pipeline(Readable.from(repeated(mebibytes)), response, () => {});
}

export function digestOfBig(mebibytes: number): string {
  const hash = createHash("sha256");
  for (const block of repeated(mebibytes)) hash.update(block);
  return hash.digest("hex");
}

export async function measureUpload(request: IncomingMessage): Promise<{ size: number; sha256: string }> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of request) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { size, sha256: hash.digest("hex") };
}
