import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, seeded, textOf, UNPRINTABLE } from "../../../../lab/properties.ts";
import { Failure } from "../../../lib/failure.ts";
import { judgeRefs } from "./check-refs.ts";

const word = fc.constantFrom("branch ", "branch fix/", "default ", "checked-out ", "invalid", "no-base", "");
const line = fc.tuple(word, textOf(["fix", "/", "x".repeat(5000), ...CONTROLS], 3)).map((parts) => parts.join(""));

function judge(lines) {
  try {
    return { isRefused: false, text: judgeRefs({ branch: "fix" }, lines.join("\n")).join(" ") };
  } catch (error) {
    expect(error).toBeInstanceOf(Failure);
    return { isRefused: true, text: error.message };
  }
}

test("whatever the box says of its branches, a clash is refused, in a short line that is safe to print", () => {
  const property = fc.property(fc.array(line, { maxLength: 4 }), (lines) => {
    const { isRefused, text } = judge(lines);
    const clashes = (each) => /^(invalid$|no-base$|default fix$|checked-out fix$|branch fix\/)/.test(each);
    expect(isRefused).toBe(lines.some(clashes));
    expect(text).not.toMatch(UNPRINTABLE);
    expect(text.length).toBeLessThan(2000);
  });
  fc.assert(property, seeded(500));
});
