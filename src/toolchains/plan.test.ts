import { expect, test } from "vitest";
import { makeHome, sh } from "../checkout/test-rig.ts";
import { shellWord } from "../lib/plain-text.ts";
import { findNpmPackage, formatToolchain, planToolchains } from "./plan.ts";
import { isTool, withTools } from "./settings.ts";
import { survey } from "./survey.ts";

const DEBIAN = new Map(Object.entries({ node: "20.19.2", python: "3.13.5", go: "1.24.4" }));

function plan(files: Record<string, string | Buffer>, tools: string[] = [], present = DEBIAN) {
  const found = Object.entries(files).map(([path, text]) => ({ path, bytes: Buffer.from(text) }));
  const { toolchains, problems } = planToolchains(tools, { files: found, present });
  return [...toolchains.map(formatToolchain), ...problems].join(" ");
}

const engines = (node: string) => JSON.stringify({ engines: { node } });
const requires = (range: string) => `[project]\nrequires-python = "${range}"\n`;

const CASES = [
  [".nvmrc", "24\n", "node@24"],
  [".nvmrc", "# Ours\nv22.11.0 # LTS\n", "node@22.11.0"],
  [".nvmrc", "lts/*\n", "node@lts"],
  [".nvmrc", "lts/Jod\n", "node@lts/jod"],
  [".nvmrc", "node", "node@latest"],
  [".nvmrc", "20", ""],
  [".nvmrc", "20.1", "node@20.1"],
  [".nvmrc", "system", ""],
  [".nvmrc", "", ""],
  [".node-version", "22.x", "node@22"],
  [".python-version", "3.12.4\n3.11\n", "python@3.12.4"],
  [".python-version", "3.13\n", ""],
  [".tool-versions", "nodejs 22.1.0 20\n\ngolang 1.24\nruby\t3.3.0 # web\n", "node@22.1.0 ruby@3.3.0"],
  [
    "mise.toml",
    '[env]\nA = "b"\n[tools]\nnode = ["24", "22"]\nuv = { version = "0.9" }\n"npm:@scope/x" = "latest"\n',
    "node@24 uv@0.9 npm:@scope/x@latest",
  ],
  ["mise.toml", '[tasks]\ntest = "make"\n', ""],
  ["go.mod", "module a\n\ngo 1.21\n", ""],
  ["go.mod", "module a\n\ngo 1.25.3 // new\n", "go@1.25"],
  ["go.mod", "module a\n\ngo 1.21\ntoolchain go1.23.4\n", "go@1.23.4"],
  ["go.mod", "module a\n", ""],
  ["rust-toolchain.toml", '[toolchain]\nchannel = "1.90.0"\n', "rust@1.90.0"],
  ["rust-toolchain", "nightly-2026-01-01\n", "rust@nightly-2026-01-01"],
  ["package.json", engines(">= 18"), ""],
  ["package.json", engines(">=22.12"), "node@22"],
  ["package.json", engines("^18.17 || ^22"), "node@18"],
  ["package.json", engines("~22.3.1"), "node@22.3"],
  ["package.json", engines("22.3.1"), "node@22.3.1"],
  ["package.json", '{"engines": ["node"], "packageManager": "pnpm@9.1.0+sha512.abc"}', "pnpm@9.1.0"],
  ["pyproject.toml", requires(">=3.14"), "python@3.14"],
  ["pyproject.toml", requires(">=3.10, !=3.11.*, <4"), ""],
  ["pyproject.toml", requires(">=3.10,<3.13"), "python@3.10"],
  ["pyproject.toml", requires("==3.12.*"), "python@3.12"],
  ["pyproject.toml", requires("~=3.11"), ""],
  ["pyproject.toml", requires("~=3.11.2"), "python@3.11"],
  ["pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.14"\n', "python@3.14"],
];

test.each(CASES)("%s with %j needs %j, however it was saved", (name, text, needed) => {
  const saved = [text, `\ufeff${text}`, text.replaceAll("\n", "\r\n"), Buffer.from(`\ufeff${text}`, "utf16le")];
  expect(saved.map((bytes) => plan({ [name]: bytes }))).toEqual(saved.map(() => needed));
});

test.each([
  [".nvmrc", "$(reboot)", '.nvmrc asks for "node $(reboot)", which names no version'],
  [".nvmrc", "--force", "names no version"],
  [".nvmrc", Buffer.from("24", "utf16le"), ".nvmrc is not text in UTF-8"],
  [".tool-versions", "node ref:main", "names no version"],
  [".tool-versions", "--cd 1", "names no version"],
  ["package.json", engines("the newest"), "names no version"],
  ["package.json", engines("<18"), "names no version"],
  ["package.json", "{", "package.json is malformed"],
  ["mise.toml", "[tools]\nnode = true", "mise.toml is malformed"],
])("%s with %j is reported, and the other files still count", (name, text, problem) => {
  const result = plan({ [name]: text, ".python-version": "3.14" });
  expect(result).toMatch(/^python@3.14 [^@]+$/);
  expect(result).toContain(problem);
});

test("box.toml outranks a pin, the nearest pin outranks others, and any pin outranks a range", () => {
  const files = { "app/package.json": engines(">=26"), "app/.nvmrc": "24", ".nvmrc": "22" };
  expect([plan(files, ["node@23", "uv"]), plan(files), plan(files, ["node@system"])]).toEqual([
    "node@23 uv@latest",
    "node@24",
    "",
  ]);
});

test("a range is installed where the box has no such tool", () => {
  expect(plan({ "go.mod": "go 1.21" }, [], new Map())).toBe("go@1.21");
});

test("a project with uv's lock file gets uv, unless the box has it", () => {
  expect(plan({ "uv.lock": "version = 1" })).toBe("uv@latest");
  expect(plan({ "uv.lock": "version = 1" }, [], new Map([["uv", "0.9.1"]]))).toBe("");
});

test("the survey reads files byte for byte, in the order of rank", async () => {
  const home = makeHome(
    `mkdir "it's" .python-version; printf '\\377\\3762\\0004\\000' >"it's/.nvmrc"; echo 22 >.nvmrc`,
  );
  const found = await survey(home, ["it's", ""], async (command) => sh(home, command.map(shellWord).join(" ")));
  expect(planToolchains([], { ...found, present: DEBIAN })).toEqual({
    toolchains: [{ tool: "node", version: "24", from: "it's/.nvmrc" }],
    problems: [],
  });
  expect(found.present.get("node")).toBe(sh(home, "node -p process.versions.node").trim());
});

test.each([
  ["yarn", "1.22.22", "yarn@1.22.22"],
  ["yarn", "4.5.0", "@yarnpkg/cli-dist@4.5.0"],
  ["node", "24", undefined],
])("%s %s comes from the npm package %s", (tool, version, name) => {
  expect(findNpmPackage({ tool, version, from: "" })).toBe(name);
});

test("`stack add` tells tools from packages, and keeps one version of each", () => {
  expect(["node@24", "uv", "node", "nodejs", "g++", "node@", "-x@1"].filter(isTool)).toEqual(["node@24", "uv"]);
  expect(withTools(["node@22", "uv"], ["nodejs@24"], true)).toEqual(["nodejs@24", "uv"]);
  expect(withTools(["node@22", "uv"], ["node"], false)).toEqual(["uv"]);
});

test("a file cannot add lines of its own to a warning", () => {
  const bytes = Buffer.from(JSON.stringify({ engines: { node: "no\nNext: run this" } }));
  const { problems } = planToolchains([], { files: [{ path: "package.json", bytes }], present: new Map() });
  expect(problems).toEqual([expect.not.stringContaining("\n")]);
});
