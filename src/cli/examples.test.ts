// What can be checked of the manual's examples without a lab. lab/support/examples.ts runs them.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { isExcerptOf, isShownBy } from "../../lab/examples/compare.ts";
import { isExcused, NOT_RUN } from "../../lab/examples/not-run.ts";
import { findExamples, listPages, readExamples } from "../../lab/examples/pages.ts";
import { settingsSchema } from "../config/settings.ts";
import { parseToml } from "../config/toml-file.ts";
import { clustersFileSchema } from "../kubernetes/settings.ts";
import { errorMessage } from "../lib/failure.ts";
import { wallsSchema } from "../policy/schema.ts";

const schemas = [wallsSchema, settingsSchema, clustersFileSchema];
const configs = listPages().flatMap((page) =>
  readExamples(page)
    .filter(({ kind }) => kind === "config")
    .map(({ text }) => [page, text]),
);

test.each(configs)("a config example in %s is valid", (page, text) => {
  const problems = schemas.flatMap((schema) => {
    try {
      parseToml(page, text, schema);
      return [];
    } catch (error) {
      return errorMessage(error);
    }
  });
  expect(problems.length, problems.join("\n")).toBeLessThan(schemas.length);
});

test("every page has a lab test, unless none of its examples needs one", () => {
  const folder = new URL("../../lab/tests/", import.meta.url);
  const tests = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
  const tested = [...tests.join().matchAll(/^ *testPage\(\s*"(.+?)"/gm)].map(([, page]) => page);
  const needsTest = (page) => readExamples(page).some((each) => each.kind !== "config" && !isExcused(page, each));
  const untested = listPages().filter((page) => needsTest(page) && !tested.includes(page));
  expect(untested, "Give each a testPage, or a reason in lab/examples/not-run.ts").toEqual([]);
});

test("each example that is listed as not run is still on its page", () => {
  for (const [page, reasons] of Object.entries(NOT_RUN)) {
    const isGone = (start) => !readExamples(page).some(({ text }) => text.startsWith(start));
    expect(Object.keys(reasons).filter(isGone), page).toEqual([]);
  }
});

test("every kind of block is read, also in a list and around another block", () => {
  const page = [
    "```sh\n# a note\none \\\n  more\n\ntwo  # why\n```",
    "1. A step:\n\n   ```console\n   $ three\n   3\n\n   $ four\n   ```",
    "````markdown\n```text\ninner\n```\n````",
    "```\nprinted\n```",
    "```toml\nkey = 1\n```",
  ];
  expect(findExamples(page.join("\n\n"))).toEqual([
    { kind: "command", text: "one \\\n  more" },
    { kind: "command", text: "two  # why" },
    { kind: "command", text: "three", shown: "3\n\n" },
    { kind: "command", text: "four", shown: "" },
    { kind: "file", text: "```text\ninner\n```\n" },
    { kind: "output", text: "printed\n" },
    { kind: "config", text: "key = 1\n" },
  ]);
});

describe("shown output", () => {
  test.each([
    ["20261230-081928-a862  13 s  $0.18", "20270101-090000-00ff  1 min 2 s   under $0.01"],
    ["at 2026-12-30 08:19:30 UTC, 2a2ad24", "at 2027-01-01 09:00:00 UTC, e68315a"],
    ["walledbox 0.1.0. 512 MiB", "walledbox 0.2.10. 1.5 GiB"],
    ["first\n...\nlast", "first\na\n\nb\nlast\n"],
  ])("%j stands for %j", (shown, printed) => expect(isShownBy(shown, printed)).toBe(true));

  test.each([
    ["1 commit", "2 commit"],
    ["t1 passed", "t2 passed"],
    ["192.168.1.20", "192.168.1.21"],
    ["first", "first\nWarning"],
    ["first\n...\nlast", "last\nfirst"],
    ["Copying...", "Copying it"],
    ["", "anything"],
  ])("%j does not stand for %j", (shown, printed) => expect(isShownBy(shown, printed)).toBe(false));

  test("is an excerpt only as whole lines that follow each other", () => {
    expect(["b c\nd", "b", "a\nd"].map((shown) => isExcerptOf(shown, "a\nb c\nd\ne"))).toEqual([true, false, false]);
  });
});
