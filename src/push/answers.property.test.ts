import fc from "fast-check";
import { expect, test } from "vitest";
import {
  CONTROLS,
  FALSE_LINE_ENDS,
  floods,
  seeded,
  textOf,
  UNPRINTABLE,
  withoutHanging,
} from "../../lab/properties.ts";
import { Failure } from "../lib/failure.ts";
import { decide, parseFacts } from "./decide.ts";
import { describeForOwner, writeNews } from "./describe.ts";
import { placeBranch } from "./place.ts";
import { PLACE_BRANCHES } from "./protocol.ts";
import { parseSurvey } from "./select.ts";

const ID = "f".repeat(40);
const FLAGS = ["rewritten", "behind", "ahead", "launched", "current", "operation", "uncommitted", "worktree"];
const ids = fc.tuple(fc.constantFrom("a", "b", "1"), fc.constantFrom(40, 64)).map(([digit, n]) => digit.repeat(n));
/** Lines that hold a fact, and are not one. */
const noise = fc.array(
  fc
    .tuple(
      fc.constantFrom("", "--all ", " ", ...FALSE_LINE_ENDS),
      fc.constantFrom(ID, `tip ${ID}`, `before ${ID}`, `shallow ${ID}`, ...FLAGS),
      fc.constantFrom("", " --force", "g", ...FALSE_LINE_ENDS),
    )
    .filter(([before, , after]) => `${before}${after}` !== "")
    .map((parts) => parts.join("")),
);

test("the facts of a branch are read from whole lines only", () => {
  const maybe = fc.option(ids, { nil: undefined });
  const property = fc.property(maybe, maybe, fc.subarray(FLAGS), noise, (before, tip, flags, others) => {
    const lines = [...others, before && `before ${before}`, tip && `tip ${tip}`, ...flags];
    expect(parseFacts(lines.join("\n"))).toEqual({ before, tip, flags: new Set(flags) });
  });
  fc.assert(property, seeded(300));
});

test("a survey gives the owner's git only the ids that stand on lines of their own", () => {
  const property = fc.property(fc.uniqueArray(ids), fc.uniqueArray(ids), noise, (commits, shallow, others) => {
    const lines = [...others, ...commits, ...commits, ...shallow.map((id) => `shallow ${id}`)];
    expect(parseSurvey(lines.join("\n"))).toEqual({ commits, shallow });
  });
  fc.assert(property, seeded(300));
});

test("the longest answers are read without hanging, and a survey is bounded", () => {
  for (const text of floods(["a", "tip ", "shallow a", "\r", `${ID} `], 8 * 1024 ** 2))
    withoutHanging(() => [parseFacts(text), parseSurvey(text)]);
  const many = Array.from({ length: 30_000 }, (_, at) => String(at).padStart(40, "0"));
  expect(parseSurvey(many.join("\n")).commits).toHaveLength(20_000);
});

test("whatever the box says, no branch moves during a session", () => {
  const property = fc.property(fc.subarray([`tip ${ID}`, ...FLAGS]), (lines) => {
    expect(["created", "fast-forwarded"]).not.toContain(decide(parseFacts(lines.join("\n")), true).change);
  });
  fc.assert(property, seeded(300));
});

test("git's words in the box add no line and no control to what the owner and the agent are told", async () => {
  const words = textOf(["a", "\n", "x".repeat(500), ...CONTROLS], 8, 1);
  const property = fc.asyncProperty(words, fc.boolean(), async (output, fails) => {
    const inBox = async (_script, [action]) => {
      if (action === "record") return "current\n";
      if (fails) throw new Failure("It failed.", { output });
      return output;
    };
    const placed = PLACE_BRANCHES.result.parse([await placeBranch(inBox, { name: "main", commit: ID }, false)]);
    for (const text of [describeForOwner(placed[0]), ...writeNews(placed)]) {
      expect(text).not.toMatch(UNPRINTABLE);
      expect(text).toMatch(/^.{1,2000}$/);
    }
  });
  await fc.assert(property, seeded(200));
});
