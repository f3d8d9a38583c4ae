import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, floods, seeded, textOf, UNPRINTABLE, withoutHanging } from "../../lab/properties.ts";
import { describeLargest, parseDeletedOpenBytes, parseUsage, pickLargest } from "./usage.ts";

const paths = textOf(["a", "/", " ", "\n", "\t", "\n9\t/b", ...CONTROLS], 5).map((name) => `/${name}`);
const usages = fc.array(fc.record({ path: paths, bytes: fc.nat() }), { maxLength: 20 });

test("each size is read with its own name, and is shown on one line", () => {
  const property = fc.property(usages, (all) => {
    expect(parseUsage(all.map(({ path, bytes }) => `${bytes}\t${path}\0`).join(""))).toEqual(all);
    const shown = describeLargest({ largest: pickLargest(all, 0), deletedOpenBytes: 0, usedBytes: 0 });
    for (const line of shown) expect(line.replace("\n", "\0")).not.toMatch(UNPRINTABLE);
  });
  fc.assert(property, seeded(200));
});

test("nothing that a box says of its deleted files makes it look smaller", () => {
  const blocks = ["8", "-8", "1e9", "NaN", "9".repeat(400), ""];
  const lines = fc.tuple(fc.nat(3), fc.constantFrom(...blocks)).map(([inode, count]) => `1:${inode} 0 ${count}`);
  const property = fc.property(fc.array(lines), fc.constantFrom(undefined, "runsc"), (all, runtime) => {
    const files = new Set(all.filter((line) => line.endsWith(" 8")));
    expect(parseDeletedOpenBytes(all.join("\n"), runtime)).toBe(files.size * 4096);
  });
  fc.assert(property, seeded(200));
  for (const text of floods(["1", "1:", "1\r"], 8 * 1024 ** 2))
    expect(withoutHanging(() => parseDeletedOpenBytes(text))).toBe(0);
});
