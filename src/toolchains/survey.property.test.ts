import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, floods, seeded, textOf, UNPRINTABLE, withoutHanging } from "../../lab/properties.ts";
import { parseSurvey } from "../push/select.ts";
import { FILE_NAMES, guessSetup, TOOLS } from "../setup/guess.ts";
import { lookAround } from "../setup/look-around.ts";
import { describeLargest, parseDeletedOpenBytes, parseUsage } from "../storage/usage.ts";
import { formatToolchain, planToolchains } from "./plan.ts";

const quoted = JSON.stringify;
/** Each kind of file, with the text in the place of a version. */
const FILES = {
  "mise.toml": (text, tool) => `[tools]\n${quoted(tool)} = ${quoted(text)}`,
  ".tool-versions": (text, tool) => `${tool} ${text}`,
  ".nvmrc": (text) => text,
  ".python-version": (text) => text,
  "rust-toolchain.toml": (text) => `[toolchain]\nchannel = ${quoted(text)}`,
  "go.mod": (text) => `module a\n\ngo ${text}`,
  "package.json": (text, tool) => quoted({ engines: { node: text }, packageManager: `${tool}@${text}` }),
  "pyproject.toml": (text) => `[project]\nrequires-python = ${quoted(text)}`,
};
const plan = (path, content) =>
  planToolchains([], { files: [{ path, bytes: Buffer.from(content) }], present: new Map() });

const SHELL = ["$(id)", "`id`", ";", "'", '"', " ", "\n", "--help", "-", "@", "ref:", "path:/", "\\"];
const RANGES = ["1", "22", ".3", ".x", "*", ">=", "<", "^", "~=", "!=", "||", ",", "v", "rc1", "9007199254740991"];

test("a version file yields only plain names and versions, and problems that are safe to print", () => {
  const texts = fc.oneof(textOf(RANGES, 4, 1), textOf([...RANGES, ...SHELL, ...CONTROLS], 4));
  const tools = fc.oneof(fc.constantFrom("node", "pnpm", "__proto__"), textOf(["a", "npm:", ...SHELL, ...CONTROLS], 3));
  let found = 0;
  const property = fc.property(fc.constantFrom(...Object.keys(FILES)), texts, tools, (path, text, tool) => {
    const { toolchains, problems } = plan(path, FILES[path](text, tool));
    found += toolchains.length;
    for (const each of toolchains) expect(formatToolchain(each)).toMatch(/^[a-z0-9][\w:@./-]*@\w[\w.+/*-]*$/i);
    for (const problem of problems) expect(problem).not.toMatch(UNPRINTABLE);
  });
  fc.assert(property, seeded(1500));
  expect(found).toBeGreaterThan(100);
});

test("a version that a file names is the one that is installed, whatever its comments and line ends", () => {
  const versions = fc.tuple(fc.integer({ min: 1, max: 99 }), fc.nat(99), fc.nat(99)).map((parts) => parts.join("."));
  const paths = fc.constantFrom("mise.toml", ".tool-versions", ".nvmrc", ".python-version", "rust-toolchain.toml");
  const comments = textOf(["a", " ", "#", "node 1", "\u2028"], 4);
  const property = fc.property(
    paths,
    versions,
    comments,
    fc.constantFrom("\n", "\r\n"),
    (path, version, words, end) => {
      const { toolchains, problems } = plan(path, `# ${words}${end}${FILES[path](version, "node")} # ${words}${end}`);
      expect([toolchains.map((each) => each.version), problems]).toEqual([[version], []]);
    },
  );
  fc.assert(property, seeded(200));
});

test.each(Object.keys(FILES))("%s at its largest does not hang the plan, or make it long", (path) => {
  for (const text of floods([".x", "1", " ", "!= ", "rc1", "[", "\na 1"], 250_000)) {
    const { toolchains, problems } = withoutHanging(() => plan(path, FILES[path](`1${text}!`, "pnpm")));
    expect(toolchains.length).toBeLessThanOrEqual(100);
    expect(problems.join().length).toBeLessThan(20_000);
  }
});

const guess = (files) => guessSetup({ folders: new Map([["", files]]), missingTools: [...TOOLS] });

test("a project's files only choose among the set-up commands, and put no word in them", () => {
  const starts = ["lockfileVersion: 6", "[project]", "-e ", '{"dependencies":{"a":"1"},"packageManager":"pnpm@'];
  const contents = fc.constantFrom(...starts).map((start) => `${start}77BOX"}`);
  const property = fc.property(fc.dictionary(fc.constantFrom(...FILE_NAMES), contents), (files) => {
    expect(guess(files).join()).not.toMatch(/77|BOX/);
  });
  fc.assert(property, seeded(200));
});

test("a project's files at their largest do not hang the guess", () => {
  const names = ["pyproject.toml", ...FILE_NAMES.filter((name) => name.endsWith(".txt"))];
  for (const text of floods(["\n", "\r", " ", " \n", "#\n"], 64 * 1024))
    expect(withoutHanging(() => guess(Object.fromEntries(names.map((name) => [name, text]))))).toEqual([]);
});

test("a survey gives each file's own bytes, and only for the paths that were asked for", async () => {
  const files = fc.array(fc.option(fc.uint8Array({ maxLength: 20 })), { minLength: 3, maxLength: 3 });
  const noise = textOf(["file 3 AAAA", "file -1 AAAA", "missing other", "has node v1.2.3;id", "\n", "\x1b[2J"]);
  const property = fc.asyncProperty(files, noise, async (contents, noise) => {
    const lines = contents.map((bytes, at) => (bytes ? `file ${at} ${Buffer.from(bytes).toString("base64")}\n` : ""));
    const names = ["a", "b", "c"];
    const questions = { top: ".", folders: [""], names, maxBytes: 100, tools: ["npm"] };
    const { files, missing, versions } = await lookAround(questions, async () => `${lines.join("")}${noise}\n`);
    const expected = contents.flatMap((bytes, at) => (bytes ? [[names[at], Buffer.from(bytes)]] : []));
    expect([files.map(({ path, bytes }) => [path, bytes]), missing]).toEqual([expected, []]);
    for (const version of versions.values()) expect(version).toBe("1.2.3");
  });
  await fc.assert(property, seeded());
});

test("the box's lists of commits and of open files yield only ids and a size", () => {
  const pieces = ["a".repeat(40), "shallow ", "\n", "\n", "--all", "^", " ", "1:2 0 ", "9".repeat(400), "8", "-", "\r"];
  const property = fc.property(textOf(pieces, 12), (answer) => {
    const { commits, shallow } = parseSurvey(answer);
    for (const id of [...commits, ...shallow]) expect(id).toMatch(/^[0-9a-f]{40,64}$/);
    const bytes = parseDeletedOpenBytes(answer);
    expect(Number.isSafeInteger(bytes) && bytes >= 0).toBe(true);
  });
  fc.assert(property, seeded(1000));
});

test("a folder's name cannot add to the list of what fills the disk, or to its lines", () => {
  const paths = textOf(["a", "\n", "\t", "9\t/b", ...CONTROLS]).map((name) => `/${name}`);
  const property = fc.property(fc.array(fc.record({ path: paths, bytes: fc.nat() })), (usages) => {
    const largest = parseUsage(usages.map(({ path, bytes }) => `${bytes}\t${path}\0`).join(""));
    expect(largest).toEqual(usages);
    const printed = describeLargest({ largest, deletedOpenBytes: 0, usedBytes: 0 }).join(" ");
    expect(printed).not.toMatch(UNPRINTABLE);
    expect(printed).not.toContain("\n");
  });
  fc.assert(property, seeded());
});
