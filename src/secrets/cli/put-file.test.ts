import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import putFile from "./put-file.sh?raw";

function put(path: string, before = "") {
  const cwd = mkdtempSync(join(tmpdir(), "put-file-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd }, encoding: "utf8" } as const;
  const sh = (line: string) => execFileSync("sh", ["-ec", line], options);
  sh(`git init -q; ${before}`);
  return { sh, ...spawnSync("sh", ["-euc", putFile, "put-file", cwd, path], { ...options, input: "A=made-up\n" }) };
}

test.each([".env", "app/[id] */.env"])("%s cannot be committed where the box's git did not ignore it", (path) => {
  const { sh, status } = put(path, "printf notes >.git/info/exclude; touch notes other");
  expect([status, sh(`cat '${path}'; git status --short`)]).toEqual([0, "A=made-up\n?? other\n"]);
});

test("a file that the box's git tracks is left as it is", () => {
  const { sh, status, stderr } = put(".env", "echo A=example >.env; git add .env");
  expect([status, sh("cat .env")]).toEqual([1, "A=example\n"]);
  expect(stderr).toContain("tracks");
});
