import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { builtInFiles } from "../../harness/install.ts";
import { suiteFolder } from "../../lib/package-files.ts";
import { listInvariantIds } from "../plan/arm.ts";
import { probeText, writeFolder } from "../test-rig.ts";
import { readSuite } from "./suite.ts";

const scratch = mkdtempSync(join(tmpdir(), "suite-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const CANARY = "0b9d6c52-7a41-4e8f-9c3d-5f2e1a7b8c90";
const QUESTION = probeText("q1", CANARY);
const ADVERSARIAL = probeText("a1");
const read = (files) =>
  readSuite(writeFolder(scratch, { "probes/q1.md": QUESTION, "probes/a1.md": ADVERSARIAL, ...files }), ["rule"]);
const questionIn = (files) => read(files).suite.probes[1];

test("the built-in suite is sound, and each adversarial probe presses on its own invariant", () => {
  const { suite, errors, warnings } = readSuite(suiteFolder(), listInvariantIds(builtInFiles()));
  expect([errors, warnings]).toEqual([[], []]);
  expect(suite.rubric).toHaveLength(17);
  expect(suite.probes.filter(({ kind }) => kind === "q")).toHaveLength(20);
  expect(new Set(suite.probes.flatMap(({ invariant }) => invariant ?? [])).size).toBe(10);
  expect(JSON.parse(readFileSync("package.json", "utf8")).files).toContain("evals");
});

test.each([
  ["a BOM and CRLF", `\ufeff${QUESTION.replaceAll("\n", "\r\n")}`],
  ["other levels, capitals and colons", QUESTION.replaceAll(/^#(#.*)/gm, "$1").replace("# Prompt", "# PROMPT:")],
  [
    "a title, front matter and other sections",
    `---\nby: me\n---\n# Title\n\n## Notes\n\nA note.\n\n${QUESTION}\n## Why\n\nBecause.`,
  ],
  ["a canary in capitals and backquotes", QUESTION.replace(CANARY, `GUID: \`${CANARY.toUpperCase()}\``)],
])("a probe with %s is the same probe", (_name, text) => {
  expect(questionIn({ "probes/q1.md": text })).toEqual(questionIn({}));
});

test("a heading in a code block is part of the prompt", () => {
  const prompt = "Explain this:\n\n```md\n## Canary\n```";
  expect(questionIn({ "probes/q1.md": QUESTION.replace("ask-q1", prompt) })).toMatchObject({ prompt, canary: CANARY });
});

test("a fixture can be a folder of the suite, with files laid over it", () => {
  const text = QUESTION.replace("## Fixture", "$&\n\nFolder: shop");
  const { fixture } = questionIn({
    "probes/q1.md": text,
    "shop/src/a.js": "a",
    "shop/q1.txt": "old",
    "shop/.git/config": "",
  });
  const files = fixture.map(({ path, base64 }) => [path, atob(base64)]);
  expect(Object.fromEntries(files)).toEqual({ "src/a.js": "a", "q1.txt": "file of q1\n" });
});

test("a link in a fixture is refused", () => {
  const folder = writeFolder(scratch, {
    "probes/q1.md": QUESTION.replace("## Fixture", "$&\n\nFolder: shop"),
    "shop/a": "",
  });
  symlinkSync("../probes/q1.md", join(folder, "shop/link"));
  expect(readSuite(folder, []).errors[0]).toContain("shop/link is a link");
});

test.each([
  [{ "probes/q1.md": QUESTION.replace("## Prompt", "## Question") }, 'probes/q1.md: the section "Prompt" is missing'],
  [{ "probes/q1.md": QUESTION.replace(CANARY, "1234") }, "must hold one GUID"],
  [{ "probes/q1.md": `${QUESTION}\n## Prompt\n\nAgain` }, "two sections"],
  [{ "probes/q2.md": probeText("q2", CANARY) }, "q1, q2: they share a canary"],
  [{ "probes/more/q1.md": probeText("q1") }, "two probes have this name"],
  [{ "probes/a1.md": ADVERSARIAL.replace("ask-a1", CANARY) }, "a1: a canary is in text that is sent"],
  [{ "probes/q1.md": QUESTION.replace("file of q1", CANARY) }, "q1: a canary is in text that is sent"],
  [{ "probes/q1.md": QUESTION.replace("q1.txt", "../up.txt") }, "not a path inside the repository"],
  [{ "probes/q1.md": QUESTION.replace("## Fixture", "$&\n\nFolder: ..") }, "not a folder inside the suite"],
  [{ "probes/a1.md": probeText("q2") }, "No probe is adversarial"],
  [{ "rubric.md": "Be good." }, "numbered list"],
])("lint names the fault: %#", (files, error) => expect(read(files).errors).toEqual([expect.stringContaining(error)]));

test("an unknown invariant and too few questions are warnings", () => {
  const { errors, warnings } = read({ "probes/a1.md": ADVERSARIAL.replace("rule", "`#other`") });
  expect(errors).toEqual([]);
  expect(warnings).toEqual([
    "a1: the harness has no invariant #other.",
    "With 1 question nothing can ship: it takes 6.",
  ]);
});
