import { expect, test, vi } from "vitest";
import { askForFreeName } from "./first-run.ts";

vi.mock("./prompts.ts", () => ({
  type: async (_question, _initial, findProblem) => ["shop", "../shop", "shop-2"].find((typed) => !findProblem(typed)),
}));

test("a name is asked for only if another project's box has the repository's", async () => {
  const source = { name: "shop", location: "/code/shop" };
  expect(await askForFreeName(source, [{ name: "shop", source: "/code/shop" }])).toBe("shop");
  expect(await askForFreeName(source, [{ name: "shop", source: "/old/shop" }])).toBe("shop-2");
});
