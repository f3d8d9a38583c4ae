import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { openImages } from "./images.ts";

test.each([
  ['{"errorDetail": {"message": "no space left"}}', "no space left"],
  ['{"error": "no space left"}', "no space left"],
  ['{"errorDetail": {"code": 1}}', "without giving a reason"],
])("a pull that ends with %s has failed", async (line, message) => {
  const engine = { open: async () => Readable.from([Buffer.from(`{"status": "Pulling"}\r\n${line}\r\n`)]) };
  await expect(openImages(engine).pull("a.test/app:1", { onOutput() {} })).rejects.toThrow(message);
});

test("the engine's output is passed on without its colours", async () => {
  const lines = ["E:", " ", "Failed to fetch\n"].map((text) => JSON.stringify({ stream: `\x1b[91m${text}\x1b[0m` }));
  const engine = { open: async () => Readable.from([Buffer.from(`${lines.join("\n")}\n`)]) };
  const heard = [];
  await openImages(engine).pull("a.test/app:1", { onOutput: (text) => heard.push(text) });
  expect(heard.join("")).toBe("E: Failed to fetch\n");
});
