import type { Duplex, Readable } from "node:stream";

export type Frame = { stream: "stdout" | "stderr"; data: Buffer };
export type Output = { stdout: string; stderr: string };

const HEADER_BYTES = 8;
const KEEP_BYTES = 1024 * 1024;

/** Takes apart the engine's framing of a process's two outputs. */
export async function* framesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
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

/** Reads a framed stream to its end, keeping the last MiB of each output. */
export async function collectOutput(chunks: AsyncIterable<Buffer>, onOutput?: (text: string) => void): Promise<Output> {
  const kept = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  for await (const { stream, data } of framesOf(chunks)) {
    kept[stream] = Buffer.concat([kept[stream], data]).subarray(-KEEP_BYTES);
    onOutput?.(data.toString());
  }
  return { stdout: kept.stdout.toString(), stderr: kept.stderr.toString() };
}

export type Input = string | Buffer | Readable;

/** Sends a process its whole input. An input that fails ends the connection with its error. */
export function feed(connection: Duplex, input: Input | undefined): void {
  if (typeof input === "object" && "pipe" in input)
    input.on("error", (error) => connection.destroy(error)).pipe(connection);
  else connection.end(input);
}

export async function* standardOutputOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const { stream, data } of framesOf(chunks)) if (stream === "stdout") yield data;
}
