import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { beforeEach, expect, test, vi } from "vitest";
import { main } from "./free-space.ts";

let root = "";
beforeEach(() => {
  root = mkdtempSync(`${tmpdir()}/free-`);
  for (const folder of ["scratch", "large", "kept"]) {
    mkdirSync(`${root}/${folder}`);
    writeFileSync(`${root}/${folder}/file`, "");
  }
  return () => {
    process.exitCode = undefined;
    rmSync(root, { recursive: true });
  };
});

test("a folder is removed, scratch is only emptied, and no link is followed", async () => {
  symlinkSync(`${root}/kept`, `${root}/cache`);
  symlinkSync(`${root}/kept`, `${root}/link`);
  writeFileSync(Buffer.concat([Buffer.from(`${root}/scratch/`), Buffer.from([0xff])]), "");
  const scratch = ["scratch", "cache", "absent"].map((name) => `${root}/${name}`);
  await main([scratch.join(":"), ...scratch, `${root}/large`, `${root}/link`]);
  expect(readdirSync(root)).toEqual(["cache", "kept", "scratch"]);
  expect([readdirSync(`${root}/scratch`), readdirSync(`${root}/kept`)]).toEqual([[], ["file"]]);
  expect(process.exitCode).toBeFalsy();
});

test("one mistyped path keeps all from being deleted", async () => {
  const said = vi.spyOn(console, "error").mockImplementation(() => {});
  await main(["", `${root}/large`, `${root}/lareg`]);
  expect([process.exitCode, existsSync(`${root}/large/file`)]).toEqual([1, true]);
  expect(said).toHaveBeenCalledWith(`${root}/lareg does not exist, so nothing was deleted.`);
});
