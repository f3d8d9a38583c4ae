import { expect, test } from "vitest";
import { planMirror } from "./mirror-plan.ts";

const MAIN = "refs/heads/main";
/** A tip follows those that its name begins with. */
const sync = (box, mirror) =>
  planMirror(new Map(Object.entries(box)), mirror, async (tip, earlier) => tip.startsWith(earlier), new Date(0));

test("a branch moves only forward, and a tag not at all", async () => {
  const mirror = new Map([
    [MAIN, "a"],
    ["refs/heads/side", "ab"],
    ["refs/tags/v1", "a"],
    ["refs/heads/gone", "a"],
  ]);
  const { updates, deleted } = await sync({ [MAIN]: "ab", "refs/heads/side": "ax", "refs/tags/v1": "ab" }, mirror);
  expect([...updates.keys(), ...deleted]).toEqual([
    MAIN,
    "refs/heads/side@19700101-000000",
    "refs/tags/v1@19700101-000000",
    "refs/heads/gone",
  ]);
});

test("a branch with a dated name cannot hide a rewrite", async () => {
  const { updates } = await sync({ [MAIN]: "ab", [`${MAIN}@20990101-000000`]: "ax" }, new Map());
  expect((await sync({ [MAIN]: "ax" }, updates)).rewritten).toMatchObject([{ ref: MAIN, isNew: true }]);
});

test("two rewrites within one second are both kept", async () => {
  const mirror = new Map([[MAIN, "a"]]);
  for (const tip of ["x", "y"])
    for (const update of (await sync({ [MAIN]: tip }, mirror)).updates) mirror.set(...update);
  expect([...mirror.values()]).toEqual(["a", "x", "y"]);
});
