import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseEntries } from "./entries.ts";
import { carryOutOnMemory } from "./operations.ts";

function memoryWith(files) {
  const memoryFolder = mkdtempSync(join(tmpdir(), "memory-"));
  onTestFinished(() => rmSync(memoryFolder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(memoryFolder, name), content);
  const ask = (request) => carryOutOnMemory({ memoryFolder, categories: { me: "semantic", log: "episodic" } }, request);
  const read = (name) => readFileSync(join(memoryFolder, name), "utf8");
  return { ask, read, entries: (name) => parseEntries(read(name)).map(({ text }) => text) };
}

test("an entry is added to a file that was edited by hand, and the index counts them", () => {
  const memory = memoryWith({ "me.md": Buffer.from("\ufeff# Me\r\n\r\n* One\r\n  still one\r\n\r\nTwo", "utf16le") });
  memory.ask({ type: "add", category: "me", text: "Three\n- not four" });
  expect(memory.entries("me.md")).toEqual(["One\nstill one", "Two", "Three\n- not four"]);
  expect(memory.read("MEMORY.md")).toMatch(/\[me\].*: 3 entries/);
});

test("a log entry gets a date, and an unknown category is refused", () => {
  const memory = memoryWith({});
  memory.ask({ type: "add", category: "log", text: "Tried it." });
  expect(memory.read("log.md")).toMatch(/^- \d{4}-\d\d-\d\d: Tried it\.\n$/);
  expect(() => memory.ask({ type: "add", category: "../x", text: "a" })).toThrow("no category");
});

test("compacting keeps the newest, whichever way the log runs, and loses no line", () => {
  const log = "# Log\n\n## 2030-03-01\n- c\n- d\n\n## 2030-02-01\n- b\n  ```\n  - code\n  ```\n\n## 2030-01-01\n- a\n";
  const memory = memoryWith({ "log.md": log });
  expect(memory.ask({ type: "compact", keep: 1 }).count).toBe(3);
  expect(memory.read("log.md")).toBe("# Log\n\n## 2030-03-01\n- d\n");
  const lines = `${memory.read("log.md")}${memory.read("log.archive.md")}`.split("\n");
  expect(log.split("\n").filter((line) => !lines.includes(line))).toEqual([]);
  expect(memory.ask({ type: "compact", keep: 1 }).count).toBe(0);
});

test("an import adds what is missing, once, and replaces nothing", () => {
  const memory = memoryWith({ "me.md": "- Mine\n- Both\n", "log.archive.md": "- 2030-01-01: old\n" });
  const request = { type: "import", files: { "me.md": "- Both\n- Theirs\n", "log.md": "- 2030-01-01: old\n" } };
  expect([memory.ask(request).count, memory.ask(request).count]).toEqual([1, 0]);
  expect(memory.entries("me.md")).toEqual(["Mine", "Both", "Theirs"]);
});

test("the index of a large memory stays within what Claude Code loads", () => {
  const memory = memoryWith({
    "me.md": Array.from({ length: 5000 }, (_, index) => `- Fact ${index} ${"x".repeat(200)}\n`).join(""),
  });
  memory.ask({ type: "add", category: "log", text: "a" });
  expect(memory.read("MEMORY.md")).toContain("5000 entries");
  expect(memory.read("MEMORY.md").length).toBeLessThan(10_000);
});

test("entries that repeat, or hold code, are neither lost nor joined", () => {
  const memory = memoryWith({ "log.md": "## 2030-01-01\n- failed\n- failed\n- c\n", "me.md": "- One\n" });
  for (const keep of [2, 1]) memory.ask({ type: "compact", keep });
  expect(memory.entries("log.archive.md")).toEqual(["failed", "failed"]);
  expect(
    memory.ask({ type: "import", files: { "log.md": "## 2030-02-01\n- failed\n", "me.md": "## Lives in Oslo\n" } })
      .count,
  ).toBe(1);
  expect(memory.read("me.md")).toContain("## Lives in Oslo");
  for (const text of ["```sh\n- ls\n```", "```\nnever closed", "Last"])
    memory.ask({ type: "add", category: "me", text });
  expect(memory.entries("me.md")).toEqual(["One", "```sh\n- ls\n```", "```\nnever closed", "Last"]);
});
