// Works out the commands that install a project's dependencies. The project's files only choose among fixed commands.
import { posix } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import { valueAt } from "../config/toml-edit.ts";
import { tryParseJson } from "../lib/lines.ts";
import { orElse } from "../lib/or-else.ts";
import { shellWord } from "../lib/plain-text.ts";

/** The start of each of a folder's manifests and lock files, by name. */
type Files = Record<string, string>;
export type Survey = { folders: Map<string, Files>; missingTools: string[] };

export const TOOLS = ["npm", "pnpm", "yarn", "bun", "pip3", "uv", "poetry", "cargo", "go"] as const;
type Tool = (typeof TOOLS)[number];
type Install = { line: string; tool?: Tool; release?: string; isLocked: boolean };

const NODE_LOCKS = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
const NODE_TOOLS = ["pnpm", "yarn", "bun", "npm"] as const;
const REQUIREMENTS = ["requirements.txt", "requirements-dev.txt", "dev-requirements.txt", "requirements-test.txt"];
export const FILE_NAMES = [
  ...["package.json", ...Object.values(NODE_LOCKS).flat()],
  ...["pyproject.toml", "uv.lock", "poetry.lock", ...REQUIREMENTS],
  ...["Cargo.lock", "go.sum"],
];

/** Where a repository with no project at its top usually keeps its parts. */
const PART_FOLDERS = ["backend", "frontend", "server", "client", "api", "web", "app"];
const POETRY = "poetry install --no-interaction";
const IN_VENV = "python3 -m venv .venv && .venv/bin/pip install";

const TEST_EXTRAS = ["dev", "test", "tests", "testing"];

const packageSchema = z.looseObject({ packageManager: z.string().catch("") });
const DEPENDENCY_KEYS = ["dependencies", "devDependencies", "optionalDependencies", "workspaces"];

/** The major version of pnpm that reads a lock file's format. */
function pnpmRelease(lock = ""): string {
  const format = /^lockfileVersion: *['"]?(\d+)/m.exec(lock)?.[1];
  return format === "5" ? "@7" : format === "6" ? "@8" : "@10";
}

function node(files: Files): Install | undefined {
  if (files["package.json"] === undefined) return undefined;
  const manifest = packageSchema.safeParse(tryParseJson(files["package.json"])).data;
  const named = NODE_TOOLS.find((tool) => manifest?.packageManager.startsWith(`${tool}@`));
  const hasLock = (tool: keyof typeof NODE_LOCKS) => NODE_LOCKS[tool].some((name) => name in files);
  const tool = named ?? NODE_TOOLS.find(hasLock) ?? "npm";
  const isLocked = hasLock(tool);
  // A file that cannot be parsed is left to the tool, which says what is wrong with it.
  const isEmpty = manifest && DEPENDENCY_KEYS.every((key) => Object.keys(Object(manifest[key])).length === 0);
  if (isEmpty && !(isLocked && tool === "pnpm")) return undefined;
  const release = tool === "pnpm" ? pnpmRelease(files["pnpm-lock.yaml"]) : "";
  const isModernYarn = tool === "yarn" && /^__metadata:/m.test(files["yarn.lock"] ?? "");
  const locked = tool === "npm" ? "npm ci" : `${tool} install ${isModernYarn ? "--immutable" : "--frozen-lockfile"}`;
  // A project that keeps no lock file must not find one among its changes.
  const unlocked = {
    npm: "npm install --no-package-lock",
    pnpm: "pnpm install --no-lockfile",
    yarn: "yarn install",
    bun: "bun install --no-save",
  };
  return { line: isLocked ? locked : unlocked[tool], tool, release, isLocked };
}

/** The project itself, with those of its extras that usually hold what its tests need. */
function editableProject(pyproject = ""): string {
  const extras = orElse(() => Object(valueAt(parse(pyproject), ["project", "optional-dependencies"])), {});
  const wanted = TEST_EXTRAS.filter((name) => name in extras);
  return wanted.length > 0 ? `-e '.[${wanted.join(",")}]'` : "-e .";
}

function python(files: Files): Install | undefined {
  const hasTable = (name: string) => new RegExp(`^[ \\t]*\\[${name}[\\].]`, "m").test(files["pyproject.toml"] ?? "");
  const members = hasTable("tool\\.uv\\.workspace") ? " --all-packages" : "";
  if ("uv.lock" in files) return { line: `uv sync --frozen${members}`, tool: "uv", isLocked: true };
  if ("poetry.lock" in files) return { line: POETRY, tool: "poetry", isLocked: true };
  // A pyproject.toml makes pytest the guessed check, which gets a new .venv that the agent cannot add to.
  const inVenv = (words: string) => `${IN_VENV} ${words}${"pyproject.toml" in files ? " pytest" : ""}`;
  const lists = REQUIREMENTS.filter((name) => /^[ \t]*[^#\s]/m.test(files[name] ?? ""));
  if (lists.length > 0) {
    const words = lists.map((name) => `-r ${name}`).join(" ");
    // Installed for the whole box, the code of one task's worktree would be what every other task imports.
    const hasOwnCode = lists.some((name) => /^[ \t]*(-e|--editable|\.)/m.test(files[name] ?? ""));
    if (hasOwnCode) return { line: inVenv(words), isLocked: false };
    return { line: `pip3 install ${words}`, tool: "pip3", isLocked: false };
  }
  if (hasTable("tool\\.uv")) return { line: `uv sync${members}`, tool: "uv", isLocked: false };
  if (hasTable("tool\\.poetry")) return { line: POETRY, tool: "poetry", isLocked: false };
  return hasTable("project") ? { line: inVenv(editableProject(files["pyproject.toml"])), isLocked: false } : undefined;
}

const rust = (files: Files): Install | undefined =>
  "Cargo.lock" in files ? { line: "cargo fetch --locked", tool: "cargo", isLocked: true } : undefined;

const go = (files: Files): Install | undefined =>
  "go.sum" in files ? { line: "go mod download", tool: "go", isLocked: true } : undefined;

/** The lines that get a tool which the box lacks. They run again in each worktree, so each looks first. */
function obtain({ tool, release = "" }: Pick<Install, "tool" | "release">, missing: string[]): string[] {
  if (!tool || !missing.includes(tool)) return [];
  const unlessThere = (line: string) => `command -v ${tool} >/dev/null || ${line}`;
  if (tool === "pnpm" || tool === "yarn" || tool === "bun")
    return [...obtain({ tool: "npm" }, missing), unlessThere(`npm install --global ${tool}${release}`)];
  if (tool === "uv" || tool === "poetry")
    return [...obtain({ tool: "pip3" }, missing), unlessThere(`pip3 install ${tool}`)];
  const name = { npm: "npm", pip3: "python3-pip", cargo: "cargo", go: "golang-go" }[tool];
  return [unlessThere(`(apt-get update && apt-get install -y --no-install-recommends ${name})`)];
}

/** The folder, and then each one above it, up to "" for the top of the repository. */
function upwardsFrom(folder: string): string[] {
  const parts = posix.join("/", folder).split("/").filter(Boolean);
  return [...parts.map((_, index) => parts.slice(0, parts.length - index).join("/")), ""];
}

const partFolders = (folder: string) => PART_FOLDERS.map((name) => posix.join(upwardsFrom(folder)[0] ?? "", name));
export const foldersToSurvey = (folder: string) => [...upwardsFrom(folder), ...partFolders(folder)];

const inFolder = (folder: string, line: string) => (folder ? `cd ${shellWord(`./${folder}`)} && ${line}` : line);

/** Commands to run at the top of the repository, for the project in `folder`. */
export function guessSetup({ folders, missingTools }: Survey, folder = ""): string[] {
  const lines = [node, python, rust, go].flatMap((language) => {
    const lookIn = (places: string[]) =>
      places.flatMap((place) => {
        const install = language(folders.get(place) ?? {});
        return install ? [{ ...install, place }] : [];
      });
    const above = lookIn(upwardsFrom(folder));
    // A member of a workspace has a manifest of its own, and is installed from where the lock file is.
    const nearest = above.find(({ isLocked }) => isLocked) ?? above[0];
    const installs = nearest ? [nearest] : lookIn(partFolders(folder));
    return installs.flatMap((install) => [...obtain(install, missingTools), inFolder(install.place, install.line)]);
  });
  return [...new Set(lines)];
}

/** The command that runs pytest with what these set-up commands installed for a folder. */
export function pytestAfter(setup: string[], folder: string): string {
  const has = (start: string) => setup.some((line) => line.startsWith(inFolder(folder, start)));
  if (has(POETRY)) return "poetry run pytest";
  return has(IN_VENV) || has("uv sync") ? ".venv/bin/python -m pytest" : "python3 -m pytest";
}
