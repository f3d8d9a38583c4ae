import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { settingsFile } from "../config/box-files.ts";
import { settingsSchema } from "../config/settings.ts";
import { parseToml } from "../config/toml-file.ts";
import { writeFolder } from "../eval/test-rig.ts";
import { survey } from "./cli/survey.ts";
import { guessSetup, pytestAfter } from "./guess.ts";
import { awaitsGuess, leftToGuess, withCommands } from "./settings-file.ts";

const scratch = mkdtempSync(join(tmpdir(), "setup-"));
afterAll(() => rmSync(scratch, { recursive: true }));

async function guess(files, folder = "", missingTools = []) {
  const cwd = writeFolder(scratch, files);
  const found = await survey(folder, async ([program, ...args]) => String(execFileSync(program, args, { cwd })));
  return guessSetup({ ...found, missingTools }, folder);
}

const manifest = (more = {}) => JSON.stringify({ devDependencies: { mocha: "11" }, ...more });
const NODE = { "package.json": manifest() };
const VENV = "python3 -m venv .venv && .venv/bin/pip install";

test.each([
  [{ "README.md": "" }, []],
  [{ "package.json": '{ "scripts": { "test": "true" }, "dependencies": {} }' }, []],
  [{ "package-lock.json": "{}" }, []],
  [NODE, ["npm install --no-package-lock"]],
  [{ "package.json": "{" }, ["npm install --no-package-lock"]],
  [{ ...NODE, "package-lock.json": "" }, ["npm ci"]],
  [{ ...NODE, "npm-shrinkwrap.json": "" }, ["npm ci"]],
  [{ "package.json": "{}", "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile"]],
  [{ ...NODE, "yarn.lock": "# yarn lockfile v1" }, ["yarn install --frozen-lockfile"]],
  [{ ...NODE, "yarn.lock": "# Made by yarn\r\n\r\n__metadata:\r\n" }, ["yarn install --immutable"]],
  [{ ...NODE, "bun.lockb": "\0\xff" }, ["bun install --frozen-lockfile"]],
  [
    { "package.json": manifest({ packageManager: "npm@11.0.0" }), "yarn.lock": "", "package-lock.json": "" },
    ["npm ci"],
  ],
  [{ "package.json": `\ufeff${manifest({ packageManager: "pnpm@9.1.0" })}` }, ["pnpm install --no-lockfile"]],
  [{ "package.json": manifest({ packageManager: "evil; rm@1" }) }, ["npm install --no-package-lock"]],
  [{ "uv.lock": "", "requirements.txt": "flask" }, ["uv sync --frozen"]],
  [{ "uv.lock": "", "pyproject.toml": "[tool.uv.workspace]" }, ["uv sync --frozen --all-packages"]],
  [{ "pyproject.toml": "[project]\n[tool.uv.sources]" }, ["uv sync"]],
  [{ "poetry.lock": "" }, ["poetry install --no-interaction"]],
  [{ "pyproject.toml": "[project]\n[tool.uvicorn]" }, [`${VENV} -e . pytest`]],
  [
    { "pyproject.toml": '[project.optional-dependencies]\ndocs = []\ntest = []\ndev = []\n"a;b" = []' },
    [`${VENV} -e '.[dev,test]' pytest`],
  ],
  [{ "pyproject.toml": "[project]\nname = " }, [`${VENV} -e . pytest`]],
  [{ "pyproject.toml": "", "requirements.txt": "-e ." }, [`${VENV} -r requirements.txt pytest`]],
  [{ "pyproject.toml": "[tool.ruff]", "requirements.txt": "# None yet.\n\n" }, []],
  [
    { "requirements.txt": Buffer.from("\ufeffflask\r\n", "utf16le"), "requirements-dev.txt": "pytest" },
    ["pip3 install -r requirements.txt -r requirements-dev.txt"],
  ],
  [{ "requirements.txt": "flask\n-e .\n" }, [`${VENV} -r requirements.txt`]],
  [{ "Cargo.lock": "", "go.sum": "" }, ["cargo fetch --locked", "go mod download"]],
  [
    { "backend/uv.lock": "", "frontend/package.json": manifest(), "frontend/package-lock.json": "", "docs/go.sum": "" },
    ["cd ./frontend && npm ci", "cd ./backend && uv sync --frozen"],
  ],
  [{ ...NODE, "package-lock.json": "", "web/package.json": manifest() }, ["npm ci"]],
])("%j is set up with %j", async (files, commands) => expect(await guess(files)).toEqual(commands));

test("a subfolder is installed from the nearest lock file, or else by itself", async () => {
  const member = { "apps/my shop/package.json": manifest() };
  const top = { ...NODE, "package-lock.json": "" };
  expect(await guess({ ...member, ...top }, "apps/my shop/")).toEqual(["npm ci"]);
  expect(await guess({ ...member, ...top, "apps/my shop/package-lock.json": "" }, "apps/my shop")).toEqual([
    "cd './apps/my shop' && npm ci",
  ]);
  expect(await guess(member, "apps/my shop")).toEqual(["cd './apps/my shop' && npm install --no-package-lock"]);
});

test("a tool that the box lacks is installed first, and once", async () => {
  const files = { ...NODE, "pnpm-lock.yaml": "lockfileVersion: '6.0'", "api/uv.lock": "", "web/uv.lock": "" };
  expect(await guess(files, "", ["pnpm", "uv", "pip3", "go"])).toEqual([
    "command -v pnpm >/dev/null || npm install --global pnpm@8",
    "pnpm install --frozen-lockfile",
    expect.stringMatching(/^command -v pip3 .* python3-pip\)$/),
    "command -v uv >/dev/null || pip3 install uv",
    "cd ./api && uv sync --frozen",
    "cd ./web && uv sync --frozen",
  ]);
});

test("pytest runs in the environment that the set-up made for its folder", async () => {
  const setup = await guess({ "api/pyproject.toml": "[project]" });
  expect([pytestAfter(setup, "api"), pytestAfter(setup, "")]).toEqual([
    ".venv/bin/python -m pytest",
    "python3 -m pytest",
  ]);
});

test("only a new box, or one whose first start was cut short, has its commands guessed", () => {
  const written = (text) => parseToml("box.toml", text, settingsSchema);
  const released = settingsFile("/box", settingsSchema.parse({}));
  const fresh = leftToGuess(released);
  const files = [released, fresh, withCommands(fresh, []), written(""), written("project.on_create = []")];
  expect(files.map((file) => awaitsGuess(file, true))).toEqual([false, true, false, true, false]);
  expect(files.map((file) => awaitsGuess(file, false))).toEqual([false, true, false, false, false]);
  expect(withCommands(fresh, []).text).toBe(released.text);
  expect(withCommands(written(""), ["make"]).value.project.on_create).toEqual(["make"]);
});
