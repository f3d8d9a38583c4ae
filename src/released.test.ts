// What a user of the release relies on still works. lab/released/regenerate recorded the fixtures from the release.
// If a test here fails, fix the program: the fixtures change only with a new release.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeFiles } from "../lab/git.ts";
import { dryRun } from "../lab/released/dry-run.ts";
import { fileSetting } from "../lab/released/record-config.ts";
import { main as ownerMain } from "./cli/main.ts";
import { settingsSchema } from "./config/settings.ts";
import { frameSchema } from "./harness/frame/settings.ts";
import { main as boxMain } from "./inside/main.ts";
import { shortHash } from "./lib/short-hash.ts";
import { wallsSchema } from "./policy/schema.ts";
import { fingerprintOfWalls } from "./proposals/review.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const fixture = (name) => readFileSync(join(root, "lab/released/fixtures", name), "utf8");
const scratch = mkdtempSync(join(tmpdir(), "released-"));

function folderWith(files) {
  const folder = mkdtempSync(join(scratch, "test-"));
  writeFiles(folder, files);
  return folder;
}

/** Runs Node in a folder that is also the whole home of the owner. */
function node(folder, ...args) {
  const env = { PATH: process.env.PATH, HOME: folder, WALLEDBOX_HOME: folder };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, env, encoding: "utf8" });
  return { status, stdout, stderr };
}
const walledbox = (folder, ...args) => node(folder, join(root, "dist/main.js"), ...args);

beforeAll(() => void execFileSync(join(root, "scripts/refresh"), { stdio: "pipe" }), 180_000);
afterAll(() => rmSync(scratch, { recursive: true }));

test.for([
  ["owner-commands.txt", ownerMain],
  ["box-commands.txt", boxMain],
])("every line of %s is accepted", { timeout: 120_000 }, async ([name, main]) => {
  const refused = [];
  for (const line of fixture(name).trim().split("\n")) {
    const { refusal } = await dryRun(main, line.split(" "));
    if (refusal) refused.push(`walledbox ${line}: ${refusal}`);
  }
  expect(refused).toEqual([]);
});

test.for([["--version"], ["-V"], ["--help"], ["-h"], ["help", "status"]])("walledbox %s answers", (args) => {
  expect(walledbox(scratch, ...args)).toEqual({ status: 0, stdout: expect.stringMatching(/\w/), stderr: "" });
});

describe("config files", () => {
  const config = JSON.parse(fixture("config.json"));

  test.for([
    ["walls.toml", wallsSchema],
    ["box.toml", settingsSchema],
    ["frame.toml", frameSchema],
  ])("every key of %s keeps its default and takes its values", ([name, schema]) => {
    expect(schema.parse({})).toMatchObject(config[name].defaults);
    for (const [key, values] of Object.entries(config[name].values)) {
      for (const value of values) {
        const file = fileSetting(key, value);
        expect(schema.safeParse(file), key).toMatchObject({ success: true, data: file });
      }
    }
  });

  test("a proposal that was made under the release's default walls is not outdated", () => {
    expect(fingerprintOfWalls(wallsSchema.parse({}))).toBe(shortHash(JSON.stringify(config["walls.toml"].defaults)));
  });

  test("harness.toml is read, with every key", () => {
    const paths = { folder: "own", invariants: "first.txt", extra_invariants: ["more.txt"] };
    const harness = { ...config["box.toml"].defaults.harness, ...paths, consent: "ask" };
    const home = folderWith({
      "harness.toml": stringify({ format: 1, harness }),
      "own/invariants.txt": "[style] [O] Replaced.\n",
      "first.txt": "[style] [O] First.\n",
      "more.txt": "[style] [O] More.\n",
    });
    const { stdout, stderr } = walledbox(home, "harness", "status", "--local", "--json");
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toMatchObject({ invariants: 2 });
  });
});

describe("an eval that the release ran", () => {
  const { home, files, printed } = JSON.parse(fixture("eval.json"));

  test.for(Object.keys(printed))("walledbox %s prints what it did", (line) => {
    const folder = realpathSync(folderWith(files));
    const { status, stdout, stderr } = walledbox(folder, ...line.split(" "), "--json");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    // Sentences for people may be reworded.
    const { reasons: _reasons, notes: _notes, ...facts } = printed[line];
    expect(JSON.parse(stdout.replaceAll(folder, home).replaceAll(root, "PACKAGE/"))).toMatchObject(facts);
  });
});

describe.for(Object.entries(JSON.parse(fixture("exports.json"))))("walledbox/%s", ([library, released]) => {
  function projectWith(files) {
    const project = folderWith({ "package.json": '{ "type": "module" }', ...files });
    mkdirSync(join(project, "node_modules"));
    symlinkSync(root, join(project, "node_modules/walledbox"));
    return project;
  }

  test("exports every value", async () => {
    const project = projectWith({ "all.js": `export * from "walledbox/${library}";` });
    expect(Object.keys(await import(join(project, "all.js")))).toEqual(expect.arrayContaining(released.values));
  });

  test("has types that fit wherever the released ones did", () => {
    const uses = [
      `import * as current from "walledbox/${library}";`,
      `import type * as released from "./${library}/index.js";`,
      "export const values: typeof released = current;",
      ...released.types.flatMap((name) => [
        `export const read${name} = (value: current.${name}): released.${name} => value;`,
        `export const write${name} = (value: released.${name}): current.${name} => value;`,
      ]),
    ];
    const project = projectWith({ ...released.declarations, "uses.ts": uses.join("\n") });
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "uses.ts"];
    const result = node(project, join(root, "node_modules/typescript/bin/tsc"), ...flags);
    expect(result).toEqual({ status: 0, stdout: "", stderr: "" });
  });
});
