import { Readable } from "node:stream";
import { expect, test } from "vitest";
import * as z from "zod";
import { readLines } from "./lines.ts";
import { plainJson, plainLine, plainText, shellWord } from "./plain-text.ts";
import { defineRecord } from "./record.ts";

test("hostile text is spelled out, and ordinary text is kept", () => {
  const hostile = "é界\t\x1b[2J\r\u009b\u202e\n";
  expect(plainLine(hostile)).toBe("é界\\x09\\x1b[2J\\x0d\\x9b\\u202e\\x0a");
  expect(plainText(hostile)).toBe("é界\t\\x1b[2J\\x0d\\x9b\\u202e\n");
  expect(plainJson(hostile)).toBe('"é界\\t\\u001b[2J\\r\\u009b\\u202e\\n"');
  expect(shellWord("it's $(x)")).toBe("'it'\\''s $(x)'");
});

test("a line past the limit is dropped whole, and its neighbours are kept", async () => {
  const lines = [];
  const chunks = ["o", "ne\ntoo l", "ong\n\ntw", "o"].map((text) => Buffer.from(text));
  for await (const line of readLines(Readable.from(chunks), 5)) lines.push(line);
  expect(lines).toEqual(["one", "", "two"]);
});

test("a stored record of a newer format is refused, and a damaged one is never quoted", () => {
  const kind = defineRecord({ name: "The record", schema: z.object({ format: z.literal(1) }) });
  expect(() => kind.parse('{"format": 2}')).toThrow("The record has format 2");
  expect(() => kind.parse('{"token": secret}')).toThrow(/^The record is damaged\.$/);
});
