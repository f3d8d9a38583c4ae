import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { addedComments } from "./comments.ts";
import { coveragePercent } from "./coverage.ts";
import { testsWithoutAssertion } from "./empty-tests.ts";
import { initFrame } from "./init.ts";
import { detectLanguage, tokenize } from "./tokens.ts";

function commentLines(path, text) {
  const lines = new Set(text.split("\n").map((_, index) => index + 1));
  return addedComments([], tokenize(text, detectLanguage(path, text)), lines).map(({ line }) => line);
}

test.each([
  ["a.ts", 'const u = "http://a.test/#x"; const r = /\\/\\/[/*]/; const t = `// $' + "{u} /* */`;"],
  ["a.tsx", "const a = <a href='//x'>see http://a.test // or not</a>;"],
  [
    "a.js",
    "#!/usr/bin/env node\n// Copyright 2030 Acme\n// All rights reserved.\n\n// @ts-check\n/* eslint-disable */\nf(/* @__PURE__ */ g());",
  ],
  [
    "a.py",
    '#!/usr/bin/env python3\n# -*- coding: utf-8 -*-\nx = "#1"  # noqa: E501\ny = """\n# text\n"""  # type: ignore',
  ],
  [
    "a.sh",
    '#!/bin/sh\n# shellcheck disable=SC2086\necho $# a#b "#c" $' + "{#x} http://a.test/#d\ncat <<E\n# text\nE\n",
  ],
  ["a.yml", "url: http://a.test/#x\ncolour: '#fff'\nrun: |\n  # part of a script\n  ls\n"],
  ["a.go", "//go:build linux\n\npackage a\nvar s = `// raw`"],
  ["a.rs", '#[derive(Debug)]\nstruct A<\'a>(&\'a str);\nconst U: &str = r#"// "x" "#;'],
  ["a.c", '#include <a.h>\n#define U "http://a.test"'],
  ["a.css", "a { color: #fff; background: url(http://a.test/x.png); }"],
  ["a.scss", "a { background: url(https://a.test/x.png); }"],
  ["a.kt", 'val a = "*/*"\nval b = "x // y"'],
  ["a.cs", 'var a = """\n  // text "q"\n  """;'],
  ["a.sql", "-- +goose Up\n-- name: GetUser :one\nselect data #>> '{a}', '--' from #tmp;"],
  ["b.go", 'package a\n\n// #include <a.h>\nimport "C"\n\nfunc Example() {\n  // Output:\n  // hello\n}'],
  ["a.toml", 'u = "http://a.test/#x"'],
  ["Dockerfile", "# syntax=docker/dockerfile:1\nADD https://a.test/r.git#main /r"],
])("%s has no comment to reject", (path, text) => expect(commentLines(path, text)).toEqual([]));

test.each([
  ["a.ts", "// Copyright Acme\n\n// adds\nf(); /* one\n two */\n/** doc */", [3, 4, 6]],
  ["a.py", "x = 1\ny = '#'  # sets y", [2]],
  ["run", "#!/bin/bash\nls # lists", [2]],
  ["a.yaml", "a: 1 # one\n# two", [1, 2]],
  ["a.sql", "select '--'; -- why", [1]],
  ["a.html", "<!doctype html>\n<!-- top -->\n<script>// in</script>", [2, 3]],
  ["a.kt", '// say "hi"\nval a = "b" // c', [1, 2]],
  ["a.scss", "// url(a)\na { b: c; }", [1]],
  ["a.jsonc", '{\n  // why\n  "a": "//"\n}', [2]],
])("%s has comments", (path, text, lines) => expect(commentLines(path, text)).toEqual(lines));

test.each([
  ["typescript", 'test("a", () => {\n  expect(f()).toBe(1);\n});\nit("expect", () => {\n  f(); // expect\n});', [4]],
  ["python", "def test_a():\n    f()\n\ndef test_b():\n    x = f()\n\n    assert x\n", [1]],
  ["go", 'func TestA(t *testing.T) {\n t.Log("a")\n}\nfunc TestB(t *testing.T) {\n if f() { t.Fatal("b") }\n}', [1]],
])("a %s test that asserts nothing is found", (language, text, lines) =>
  expect(testsWithoutAssertion(tokenize(text, language), language)).toEqual(lines),
);

test.each([
  ["SF:a\r\nDA:1,1\r\nDA:2,0\r\nDA:3,0\r\nend_of_record\r\nSF:a\r\nDA:2,4\r\nend_of_record", 66.66],
  ["SF:a\nLF:100\nLH:97\nend_of_record", 97],
  ['<?xml version="1.0"?>\n<coverage line-rate="0.5" lines-covered="29" lines-valid="100">', 29],
  ["<coverage branch-rate='1' line-rate='0.875'>", 87.5],
  ["", undefined],
])("coverage report %# is read", (report, percent) => expect(coveragePercent(report)).toBe(percent));

test("init overwrites nothing, and its hook rejects only what a commit adds, then runs the earlier hook", () => {
  const folder = mkdtempSync(join(tmpdir(), "frame-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    WALLEDBOX: new URL("../../../dist/main.js", import.meta.url).pathname,
  };
  const sh = (line) => spawnSync("sh", ["-c", line], { cwd: folder, env, encoding: "utf8" });
  sh(
    "git init -q; git config user.name a; git config user.email a@a.test; echo 'f() // old' >a.js; echo Mine >AGENTS.md; git add .; git commit -qm a",
  );
  writeFileSync(join(folder, ".git/hooks/pre-commit"), '#!/usr/bin/env node\nconsole.log("earlier hook")', {
    mode: 0o755,
  });
  mkdirSync(join(folder, "coverage"));
  writeFileSync(join(folder, "coverage/lcov.info"), "LF:10\nLH:8");

  expect(sh('node "$WALLEDBOX" frame init && node "$WALLEDBOX" frame init').status).toBe(0);
  expect(readFileSync(join(folder, "AGENTS.md"), "utf8")).toBe("Mine\n");
  expect(readFileSync(join(folder, ".walledbox/frame.toml"), "utf8")).toContain("coverage_floor = 80");
  expect(sh("echo 'g() // old' >a.js; git add .; echo '// unstaged' >>a.js; git commit -qm b")).toMatchObject({
    status: 0,
    stderr: "earlier hook\n",
  });
  expect(sh("git commit -qam c")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("a.js:2: a new comment"),
  });
  expect(sh("git commit -qnam c; node .walledbox/frame.cjs --base HEAD~").stdout).toContain("a.js:2:");
  expect(
    sh(
      "git branch old; git switch -qc side HEAD~; git merge -q --no-ff --no-commit old; echo broken >.walledbox/frame.cjs; git commit -qm d; code=$?; git checkout .; exit $code",
    ).status,
  ).toBe(0);
  expect(sh("printf 'LF:10\\nLH:7' >coverage/lcov.info; node \"$WALLEDBOX\" frame check").stdout).toContain(
    "70% of lines",
  );
  expect(
    sh("printf 'coverage = false\\ncomment_ban = false' >.walledbox/frame.toml; node .walledbox/frame.cjs --base HEAD~")
      .status,
  ).toBe(0);
});

test("init keeps every byte of a hook that is not UTF-8", () => {
  const folder = mkdtempSync(join(tmpdir(), "frame-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  spawnSync("git", ["init", "-q", folder]);
  const hook = join(folder, ".git/hooks/pre-commit");
  writeFileSync(hook, "#!/bin/sh\necho José\n", { encoding: "latin1", mode: 0o755 });
  initFrame(folder, Buffer.from(""));
  expect(readFileSync(hook, "latin1")).toMatch(/frame\.cjs.*\necho José\n$/);
});
