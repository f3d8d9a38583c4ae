import { expect, test } from "vitest";
import { BOX_MARK } from "../forges/github/write.ts";
import { fenced, inline } from "../lib/markdown.ts";
import { agentsAtOnce } from "../tasks/slots.ts";
import { chooseIssues } from "./choose-issues.ts";
import { decideClaims } from "./verdicts.ts";

const claim = (id, fault = null) => ({
  id,
  title: id,
  kind: "defect",
  harm: "",
  stage: "s",
  fault,
  evidence: [{ type: "quote", file: "a", quote: id }],
});
const ruling = (id, fate, duplicateOf?) => ({ id, fate, duplicateOf, reason: "" });
const fates = (claims, critics, final) => decideClaims(claims, critics, final, ["#7"]).map(({ fate }) => fate);

test("failed evidence refutes, and the orchestrator cannot accept what every critic turned down", () => {
  const accepted = ["C1", "C2", "C3"].map((id) => ruling(id, "accepted"));
  const critics = [
    [accepted[0], ruling("C2", "taste"), ruling("C3", "taste")],
    [accepted[0], ruling("C2", "refuted"), accepted[2]],
  ];
  expect(fates([claim("C1", "no such line"), claim("C2"), claim("C3")], critics, accepted)).toEqual([
    "refuted",
    "taste",
    "accepted",
  ]);
});

test("with no critic nothing is accepted", () =>
  expect(fates([claim("C1")], [[], []], [ruling("C1", "accepted")])).toEqual(["unreviewed"]));

test("a claim is a duplicate only of something that stands", () => {
  const claims = [claim("C1", "false"), claim("C2"), claim("C3"), claim("C4"), claim("C5")];
  const final = [
    ruling("C2", "duplicate", "C1"),
    ruling("C3", "duplicate", "C4"),
    ruling("C4", "duplicate", "C3"),
    ruling("C5", "duplicate", "#7"),
  ];
  expect(fates(claims, [claims.map(({ id }) => ruling(id, "accepted"))], final)).toEqual([
    "refuted",
    "accepted",
    "duplicate",
    "accepted",
    "duplicate",
  ]);
});

test("a wave takes an audit's own text, and no stranger's or box's issue unless told to", () => {
  const issue = (number, association, body = "") => ({ number, title: "t", body, association, labels: [] });
  const open = [
    issue(1, "OWNER"),
    issue(2, "CONTRIBUTOR"),
    issue(3, "OWNER", `${BOX_MARK}x`),
    issue(4, "OWNER", `${BOX_MARK}edited`),
    issue(5, "OWNER"),
  ];
  const choose = (anyAuthor) =>
    chooseIssues(
      { numbers: [1, 2, 3, 4, 5, 6], anyAuthor },
      open,
      [{ number: 4, title: "t", body: "as filed", audits: [] }],
      ["wave/issue-5-abcd"],
      [],
    );
  expect(choose(false).taken).toMatchObject([{ number: 1 }, { number: 4, body: "as filed" }]);
  expect(choose(true).left.map(({ number }) => number)).toEqual([5, 6]);
});

test("a small box runs fewer agents", () => {
  expect([0.5, 2, 16].map((gib) => agentsAtOnce(6, { memoryBytes: gib * 1024 ** 3, processes: 4096 }))).toEqual([
    1, 3, 6,
  ]);
});

test("an agent's text stays text on GitHub", () => {
  expect(inline("@owner\nFixes #1 ![a](https://a.test) <b>")).not.toMatch(/@\w|#\d|:\/\/|\n|(?<!\\)[<[]/);
  expect(fenced("```\n# out")).toBe("````text\n```\n# out\n````");
});
