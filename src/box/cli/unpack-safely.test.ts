import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packFiles } from "../../engine/archive.ts";
import { unpackSafely } from "./unpack-safely.ts";

const file = (path) => ({ path, content: "x" });

test.each([
  [[file("a/../../out")]],
  [[file("other")]],
  [[file("/a/x")]],
  [[{ path: "a/link", linkTo: ".." }, file("a/link/out")]],
  [[{ path: "a", linkTo: "." }, file("a/out")]],
])("a forged archive puts nothing beside the target: %#", async (entries) => {
  const folder = mkdtempSync(join(tmpdir(), "unpack-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tar = async function* () {
    yield await packFiles(entries);
  };
  await unpackSafely(tar(), "a", join(folder, "target"), 1024 ** 2).catch((error) =>
    expect(error.message).toContain("outside what was asked for"),
  );
  expect(readdirSync(folder).filter((name) => name !== "target")).toEqual([]);
});

test.each([
  ["one large file", [{ path: "a/large", content: Buffer.alloc(2 * 1024 ** 2) }]],
  ["many empty files", Array.from({ length: 300 }, (_, index) => ({ path: `a/${index}`, content: "" }))],
])("the box cannot send more than the limit as %s", async (_name, entries) => {
  const folder = mkdtempSync(join(tmpdir(), "unpack-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tar = async function* () {
    yield await packFiles(entries);
  };
  await expect(unpackSafely(tar(), "a", folder, 1024 ** 2)).rejects.toThrow("more than 1 MiB");
  expect(readdirSync(folder).length).toBeLessThan(entries.length);
});
