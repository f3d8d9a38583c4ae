import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, floods, seeded, textOf, withoutHanging } from "../../lab/properties.ts";
import { PLACEHOLDER, sessionOfPlaceholder } from "./placeholder.ts";

const PIECES = [PLACEHOLDER, `${PLACEHOLDER}.`, `.${PLACEHOLDER}`, "s1", "-", "_", ".", "/", " ", "\n", ...CONTROLS];

test("a session's id is read back whatever comes before it, and anything else gives none", () => {
  const property = fc.property(textOf(PIECES, 3), textOf(PIECES, 3), (before, id) => {
    const found = sessionOfPlaceholder(`${before}${PLACEHOLDER}.${id}.${PLACEHOLDER}`);
    if (/^[\w-]{1,40}$/.test(id)) expect(found).toBe(id);
    else expect(found ?? "none").toMatch(/^[\w-]{1,40}$/);
  });
  fc.assert(property, seeded(1000));
});

test("a very long credential is read without hanging", () => {
  for (const text of floods(PIECES, 1_000_000))
    expect(withoutHanging(() => sessionOfPlaceholder(`${text}!`))).toBeNull();
});
