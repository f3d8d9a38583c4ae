import type { Duplex, Readable } from "node:stream";
import { MAX_STDOUT_MIB, type Output } from "../box/command-output.ts";
import { MIB } from "../lib/size.ts";

export type Frame = { stream: "stdout" | "stderr"; data: Buffer };

const HEADER_BYTES = 8;

/** Takes apart the engine's framing of a process's two outputs. */
export async function* readFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let header = Buffer.alloc(0);
  let stream: Frame["stream"] = "stdout";
  let remaining = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const part = chunk.subarray(0, remaining > 0 ? remaining : HEADER_BYTES - header.length);
      chunk = chunk.subarray(part.length);
      if (remaining > 0) {
        remaining -= part.length;
        yield { stream, data: part };
        continue;
      }
      header = Buffer.concat([header, part]);
      if (header.length < HEADER_BYTES) continue;
      stream = header[0] === 1 ? "stdout" : "stderr";
      remaining = header.readUInt32BE(4);
      header = Buffer.alloc(0);
    }
  }
}

/** Keeps the last `maxBytes` of what is added, at a cost that does not depend on the size of the pieces. */
function createTail(maxBytes: number) {
  let kept = Buffer.alloc(0);
  let size = 0;
  let totalBytes = 0;
  const last = () => kept.subarray(Math.max(size - maxBytes, 0), size);
  return {
    add(data: Buffer): void {
      if (size + data.length > kept.length) {
        const old = last();
        kept = Buffer.concat([old], 2 * old.length + data.length);
        size = old.length;
      }
      size += data.copy(kept, size);
      totalBytes += data.length;
    },
    text: () => last().toString(),
    isCut: () => totalBytes > maxBytes,
  };
}

/** Reads a framed stream to its end, keeping the end of each output. */
export async function collectOutput(chunks: AsyncIterable<Buffer>, onOutput?: (text: string) => void): Promise<Output> {
  const kept = { stdout: createTail(MAX_STDOUT_MIB * MIB), stderr: createTail(MIB) };
  for await (const { stream, data } of readFrames(chunks)) {
    kept[stream].add(data);
    onOutput?.(data.toString());
  }
  return { stdout: kept.stdout.text(), stderr: kept.stderr.text(), isCut: kept.stdout.isCut() };
}

export type Input = string | Buffer | Readable;

/** Sends a process its whole input. An input that fails ends the connection with its error. */
export function feed(connection: Duplex, input: Input | undefined): void {
  if (typeof input === "object" && "pipe" in input)
    input.on("error", (error) => connection.destroy(error)).pipe(connection);
  else connection.end(input);
}

export async function* readStdout(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const { stream, data } of readFrames(chunks)) if (stream === "stdout") yield data;
}
