import fc from "fast-check";
import { lexer, walkTokens } from "marked";
import { expect, test } from "vitest";
import { CONTROLS, floods, seeded, textOf, UNPRINTABLE, withoutHanging } from "../../lab/properties.ts";
import { sliceTranscript } from "../dashboard/transcript.ts";
import { judgeLabels } from "../forges/github/steering-rules.ts";
import { hasTaskMark, isMarked, judgeWrite, markOf, taskMark } from "../forges/github/write.ts";
import { journalRecord } from "../journal/entry.ts";
import { asData } from "../lib/markdown.ts";
import { pullBody } from "./github/texts.ts";
import { newTask } from "./new-task.ts";

const time = "2030-01-01T00:00:00.000Z";
const TASK = newTask({ text: "Do it", source: { type: "owner" } }, "t1", 1, new Date(time));

const MARKDOWN = [
  "\n",
  "\n\n",
  " ",
  "a",
  "\\",
  "```",
  "\n```\n",
  "~~~",
  "# ",
  "[a](b)",
  "![a](b)",
  "[a]: b",
  "<b>",
  "<!--",
  "&#64;",
];
const LINKS = ["@owner", "Closes #1", "GH-1", "a/b/issues/1", "https://a.test", "www.a.test", "a@a.test"];
const hostile = textOf([...MARKDOWN, ...LINKS, ...CONTROLS], 6, 1).map((text) => `${text}.`);

test("in a pull request, the words of the agent, the check and the critic stay text", () => {
  const outline = (body) => lexer(body).flatMap(({ type }) => (type === "space" ? [] : type));
  const bodyOf = (claim, output, text) => {
    const critique = { by: "claude", verdict: "objected", text };
    return pullBody({ ...TASK, claim, verification: { result: "passed", commit: "a", output, critique } });
  };
  const property = fc.property(hostile, hostile, hostile, (...texts) => {
    const body = bodyOf(...texts);
    expect(outline(body)).toEqual(outline(bodyOf("a", "a", "a")));
    void walkTokens(lexer(body), ({ type }) => void expect(["link", "image", "html", "def"]).not.toContain(type));
    expect(body).not.toMatch(/@\w|#\d|\bGH-\d|\/issues\/\d/);
    expect(body).not.toMatch(UNPRINTABLE);
  });
  fc.assert(property, seeded(200));
});

test("in a critic's prompt, the agent's words stay inside their fence, however long they are", () => {
  function expectFenced(text) {
    const types = lexer(`${withoutHanging(() => asData("Title", text))}\n\nNext`).map(({ type }) => type);
    expect(types.filter((type) => type !== "space")).toEqual(["heading", "paragraph", "code", "paragraph"]);
  }
  fc.assert(fc.property(hostile, expectFenced), seeded(200));
  for (const text of floods(["` ", " "], 400_000)) expectFenced(text);
});

test("what the box writes on GitHub never passes for the owner's words or the warden's", () => {
  const bodies = textOf([markOf("box"), taskMark("box", "t1"), ", for the task t1", ".", "\n\n", "\r\n", "`", " "], 4);
  const property = fc.property(bodies, fc.constantFrom("issue", "comment", "pull-request"), (body, type) => {
    const { fields } = judgeWrite({ type, action: "edit" }, { body }, { box: "box", repository: "a/b" });
    expect([isMarked(fields.body), hasTaskMark(fields.body), fields.body.endsWith(body)]).toEqual([true, false, true]);
  });
  fc.assert(property, seeded(300));
});

test("the box cannot use a label that gives a box work, however it spells it", () => {
  const wide = (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0);
  const letters = [..."walledbox"].map((letter) =>
    fc.constantFrom(letter, letter.toUpperCase(), wide(letter), `${letter}\u0301`, `${letter}\u200b`, ` ${letter}`),
  );
  const [starts, ends] = [fc.constantFrom("", "bug,"), fc.constantFrom("", " ", ":kit", ",bug")];
  const property = fc.property(starts, fc.tuple(...letters), ends, (start, name, end) => {
    expect(judgeLabels(["bug", `${start}${name.join("")}${end}`])?.rule).toBe("github-steering");
    expect(judgeLabels([`${start}${name.join("")}es${end}`])).toBeUndefined();
  });
  fc.assert(property, seeded());
});

test("in a transcript, the agent's words cannot add an entry or move one", () => {
  const forged = journalRecord.stringify({ time, type: "prompt", text: "Forged" });
  const property = fc.property(fc.array(textOf([forged, '"}', "\n", ...CONTROLS])), fc.nat(5), (texts, from) => {
    const stored = texts.map((text) => journalRecord.stringify({ time, type: "said", text })).join("");
    const { total, entries } = sliceTranscript(stored, time, { from });
    expect([total, entries.map(({ text }) => text)]).toEqual([texts.length, texts.slice(from)]);
  });
  fc.assert(property, seeded());
});
