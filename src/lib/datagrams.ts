import type { Duplex } from "node:stream";

// UDP over the stream between the gate and the relay: each datagram follows its length.

const MAX_UNSENT_BYTES = 256 * 1024;

/** Drops the datagram if the other side is behind, as a network would. */
export function sendDatagram(stream: Duplex, datagram: Buffer): void {
  if (!stream.writable || stream.writableLength > MAX_UNSENT_BYTES) return;
  stream.write(Buffer.concat([Buffer.from([datagram.length >> 8, datagram.length & 255]), datagram]));
}

export function onDatagram(stream: Duplex, take: (datagram: Buffer) => void): void {
  let held = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 2 && held.length >= 2 + held.readUInt16BE()) {
      const end = 2 + held.readUInt16BE();
      take(held.subarray(2, end));
      held = held.subarray(end);
    }
  });
}

/** Joins two streams. Each may end its half, and an error on either ends both. */
export function joinStreams(one: Duplex, other: Duplex): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}
