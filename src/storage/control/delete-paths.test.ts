import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { beforeEach, expect, test } from "vitest";
import script from "./delete-paths.inline.cjs?raw";

const run = (args) => spawnSync(process.execPath, ["-e", script, "--", ...args], { encoding: "utf8" });

let root = "";
beforeEach(() => {
  root = mkdtempSync(`${tmpdir()}/free-`);
  for (const folder of ["scratch", "large", "kept"]) {
    mkdirSync(`${root}/${folder}`);
    writeFileSync(`${root}/${folder}/file`, "");
  }
  return () => rmSync(root, { recursive: true });
});

test("a folder is removed, scratch is only emptied, and no link is followed", () => {
  symlinkSync(`${root}/kept`, `${root}/cache`);
  symlinkSync(`${root}/kept`, `${root}/link`);
  writeFileSync(Buffer.concat([Buffer.from(`${root}/scratch/`), Buffer.from([0xff])]), "");
  const scratch = ["scratch", "cache", "absent"].map((name) => `${root}/${name}`);
  const { status } = run([scratch.join(":"), ...scratch, `${root}/large`, `${root}/link`]);
  expect(readdirSync(root)).toEqual(["cache", "kept", "scratch"]);
  expect([readdirSync(`${root}/scratch`), readdirSync(`${root}/kept`)]).toEqual([[], ["file"]]);
  expect(status).toBe(0);
});

test("one mistyped path keeps all from being deleted", () => {
  const { status, stderr } = run(["", `${root}/large`, `${root}/lareg`]);
  expect([status, existsSync(`${root}/large/file`)]).toEqual([1, true]);
  expect(stderr).toBe(`${root}/lareg does not exist, so nothing was deleted.\n`);
});
