import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import * as z from "zod";
import { defineRecord } from "./record.ts";
import { listRecords, loadRecord, openStateFile, saveRecord } from "./state-file.ts";

const first = defineRecord({ name: "The note", schema: z.object({ format: z.literal(1), line: z.string() }) });
const third = defineRecord({
  name: "The note",
  schema: z.object({ format: z.literal(3), words: z.array(z.string()), count: z.number() }),
  migrations: [({ line }) => ({ words: line.split(" ") }), ({ words }) => ({ words, count: words.length })],
});

let folder = "";
let path = "";
let reports = [];
const report = (damage) => reports.push(damage);

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "state-"));
  path = join(folder, "note.json");
  reports = [];
  return () => rmSync(folder, { recursive: true, force: true });
});

test("each older version is migrated, and is stored as the newest only when it changes", () => {
  saveRecord(first, path, { line: "two words" });
  const file = openStateFile(third, path, { words: [], count: 0 }, report);
  expect(file.get()).toEqual({ format: 3, words: ["two", "words"], count: 2 });
  expect(loadRecord(first, path)).toEqual({ format: 1, line: "two words" });

  file.change({ count: 5 });
  expect(readFileSync(path, "utf8")).toBe('{"format":3,"words":["two","words"],"count":5}\n');
  expect(() => loadRecord(first, path)).toThrow("The note has format 3, and this walledbox knows formats up to 1.");
  expect(third.parseLines('{"format":2,"words":["a"]}\n{"format":1,"line":"b c"}').map(({ count }) => count)).toEqual([
    1, 2,
  ]);
  expect(reports).toEqual([]);
});

test.each(['{"format":1,"line":7}', '{"format":0}', '{"words":[],"count":0}', "null", "[]"])(
  "%s is damage, also where a migration trips over it",
  (text) => {
    writeFileSync(path, text);
    expect(openStateFile(third, path, { words: [], count: 0 }, report).get()).toEqual({
      format: 3,
      words: [],
      count: 0,
    });
    expect(reports).toHaveLength(1);
    expect([readdirSync(folder), listRecords(folder)]).toEqual([["note.json.damaged"], []]);
  },
);

test("a file that cannot be set aside is still reported", () => {
  writeFileSync(path, "");
  mkdirSync(`${path}.damaged`);
  expect(loadRecord(first, path, report)).toBeUndefined();
  expect(reports).toMatchObject([{ text: expect.stringContaining("could not be set aside") }]);
});

test("while the disk refuses, a change holds in memory, a commit does not, and the next write catches up", () => {
  const file = openStateFile(first, path, { line: "fresh" }, report);
  rmSync(folder, { recursive: true });
  file.change({ line: "changed" });
  expect(() => file.commit({ line: "committed" })).toThrow("ENOENT");
  expect([file.get().line, file.isSaved()]).toEqual(["changed", false]);
  mkdirSync(folder);
  file.change({});
  expect([loadRecord(first, path).line, file.isSaved()]).toEqual(["changed", true]);
});

test("a write that the disk takes only in part leaves the file as it was, and no draft", () => {
  const limitFileSize = (bytes) => execFileSync("prlimit", [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
  saveRecord(first, path, { line: "short" });
  limitFileSize(1000);
  try {
    expect(() => saveRecord(first, path, { line: "long".repeat(1000) })).toThrow("EFBIG");
  } finally {
    limitFileSize("unlimited");
  }
  expect([loadRecord(first, path).line, readdirSync(folder)]).toEqual(["short", ["note.json"]]);
});

test("a secret gets its mode, also over a file that others could read", () => {
  writeFileSync(path, "", { mode: 0o644 });
  saveRecord(first, path, { line: "secret" }, 0o600);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});
