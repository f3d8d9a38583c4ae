import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listTree, packFiles } from "./pack.ts";
import { makeHome, sh } from "./test-rig.ts";

test("a file is unpacked under the name that git gave, even if the disk has it decomposed, as macOS may", async () => {
  const home = makeHome(`mkdir out; echo coffee >"$(printf 'cafe\\314\\201')"`);
  const files = new Map([["caf\xc3\xa9", Buffer.from(join(home, "cafe\u0301"))]]);
  await writeFile(join(home, "files.tgz"), packFiles(files));
  expect(sh(home, "tar -xzf files.tgz -C out; cd out; echo *; cat *")).toBe("caf\xc3\xa9\ncoffee\n");
});

test("a folder is listed without its pipes, and without following its links", () => {
  const home = makeHome("mkdir -p top/inner; : >top/inner/a; mkfifo top/pipe; ln -s inner top/link");
  expect([...listTree(home, "top").keys()].sort()).toEqual(["top", "top/inner", "top/inner/a", "top/link"]);
});

test("a file that cannot be read fails the archive", async () => {
  const home = makeHome("mkdir top; : >top/a");
  const files = listTree(home, "top");
  rmSync(join(home, "top/a"));
  await expect(buffer(packFiles(files))).rejects.toThrow("top/a");
});
