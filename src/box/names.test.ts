import { expect, test } from "vitest";
import { shortHash } from "../lib/short-hash.ts";
import { boxNameProblem, partName, slugify } from "./names.ts";

test.each(["", " ", " a", "a ", ".", "..", "a/b", "a\\b", "a\nb", "a\u202eb", "é".repeat(61)])(
  "%j cannot name a box",
  (name) => expect(boxNameProblem(name)).toBeDefined(),
);

test("boxes with different names share no container or volume", () => {
  const long = "a".repeat(119);
  const names = [
    "shop",
    "Shop",
    "shop!",
    "!shop",
    "my shop",
    "my-shop",
    "shop.box",
    "店",
    "舗",
    `${long}a`,
    `${long}b`,
  ];
  expect(names.flatMap((name) => boxNameProblem(name) ?? [])).toEqual([]);
  const volumes = names.map((name) => partName(name, "root"));
  expect(new Set(volumes).size).toBe(names.length);
  for (const volume of volumes) expect(volume).toMatch(/^walledbox-[a-z\d_-]{1,40}\.root$/);
  expect(shortHash("ab", "c")).not.toBe(shortHash("a", "bc"));
});

// A box's volumes are found by these, so another spelling would lose them.
test("the engine's names for a box stay as they are", () => {
  expect(["shop", " My -- Shop! "].map(slugify)).toEqual(["shop", "my-shop_d378ab535336"]);
});
