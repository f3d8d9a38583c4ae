import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { MAX_STDOUT_MIB } from "../box/command-output.ts";
import { collectOutput } from "./streams.ts";

const MAX_BYTES = MAX_STDOUT_MIB * 1024 ** 2;

function* framed(text, frameBytes) {
  for (let start = 0; start < text.length; start += frameBytes) {
    const data = Buffer.from(text.slice(start, start + frameBytes));
    const header = Buffer.of(1, 0, 0, 0, 0, 0, 0, 0);
    header.writeUInt32BE(data.length, 4);
    yield Buffer.concat([header, data]);
  }
}

test.each([
  [0, 1, false],
  [100, 1, false],
  [MAX_BYTES, 30_011, false],
  [MAX_BYTES + 1, 30_011, true],
  [3 * MAX_BYTES, 30_011, true],
  [3 * MAX_BYTES, 2 * MAX_BYTES, true],
])("of %d bytes in frames of %d, the end is kept and a cut is reported", async (size, frameBytes, isCut) => {
  const text = Buffer.alloc(size, "a sentence of 23 bytes.").toString();
  const output = await collectOutput(Readable.from(framed(text, frameBytes)));
  // A failing comparison of the texts themselves would print megabytes.
  expect([output.isCut, output.stdout === text.slice(-MAX_BYTES)]).toEqual([isCut, true]);
});
