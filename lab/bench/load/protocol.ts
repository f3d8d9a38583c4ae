// A tunnel begins with a real ClientHello and then carries plain bytes, so that no cipher hides the cost of the relay.
import { clientHello } from "../../../src/gate/tls/sample-hello.ts";

/** About the size of a browser's. */
const HELLO_BYTES = 1500;
export const OPENING_BYTES = HELLO_BYTES + 8;
const BLOCK = Buffer.alloc(1024 ** 2, 1);

/** The hello, then how many bytes the client will send, and how many it wants back. */
export function opening(host: string, upBytes: number, downBytes: number): Buffer {
  const sizes = Buffer.alloc(8);
  sizes.writeUInt32BE(upBytes, 0);
  sizes.writeUInt32BE(downBytes, 4);
  return Buffer.concat([clientHello([host], { padding: HELLO_BYTES - clientHello([host]).length }), sizes]);
}

export function sizesIn(start: Buffer): { upBytes: number; downBytes: number } {
  return { upBytes: start.readUInt32BE(HELLO_BYTES), downBytes: start.readUInt32BE(HELLO_BYTES + 4) };
}

export function pour(socket: NodeJS.WritableStream, bytes: number): void {
  if (bytes > 0) socket.write(BLOCK.subarray(0, bytes), (error) => error || pour(socket, bytes - BLOCK.length));
}
