import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cuts, FALSE_LINE_ENDS, inChunks, seeded, textOf } from "../../lab/properties.ts";
import { onDatagram, sendDatagram } from "./datagrams.ts";
import { readLines } from "./lines.ts";

test("datagrams arrive whole and in order, however the stream is cut", async () => {
  const datagrams = fc.array(fc.tuple(fc.constantFrom(0, 1, 2, 255, 256, 65_535), fc.nat(255)), { maxLength: 4 });
  const property = fc.asyncProperty(datagrams, cuts, async (shapes, places) => {
    const sent = shapes.map(([length, byte]) => Buffer.alloc(length, byte));
    const [wire, stream, received] = [new PassThrough(), new PassThrough(), []];
    for (const datagram of sent) sendDatagram(wire, datagram);
    onDatagram(stream, (datagram) => received.push(datagram.toString("hex")));
    for (const chunk of inChunks(await buffer(wire.end()), places)) stream.emit("data", chunk);
    expect(received).toEqual(sent.map((datagram) => datagram.toString("hex")));
  });
  await fc.assert(property, seeded());
});

test("a line that is too long is dropped whole, and the others are read as they were written", async () => {
  const lines = fc.array(textOf(["a", "é", "😀", ...FALSE_LINE_ENDS], 6));
  const property = fc.asyncProperty(lines, cuts, fc.nat(16), async (all, places, maxBytes) => {
    const chunks = inChunks(Buffer.from(all.map((line) => `${line}\n`).join("")), places);
    const read = await Readable.from(readLines(Readable.from(chunks), maxBytes)).toArray();
    expect(read).toEqual(all.filter((line) => Buffer.byteLength(line) <= maxBytes));
  });
  await fc.assert(property, seeded(200));
});
