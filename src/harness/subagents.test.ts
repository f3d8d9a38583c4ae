import { expect, test } from "vitest";
import { builtInFiles } from "./install.ts";
import { listSubagents } from "./subagents.ts";

test("each built-in role is a subagent, under the name that the hook knows", () => {
  const files = builtInFiles();
  const names = Object.keys(JSON.parse(files["roles.json"]).roles).map((name) => `walledbox:${name}`);
  const subagents = listSubagents(files);
  expect(subagents.map(({ name }) => name).toSorted()).toEqual(names.toSorted());
  expect(subagents.find(({ name }) => name === "walledbox:critic")).toMatchObject({
    description: expect.stringMatching(/^Reviews a commit.*results\.$/),
    instructions: expect.stringMatching(/^You are the critic.*VERDICT: APPROVE/s),
  });
});

test.each([
  ["---\nname: b\ndescription: Looks.\n---\nLook.\n", "b", "Looks.", "Look."],
  ["\ufeff---\r\ndescription: 'Looks.'\r\n---\r\nLook.\r\n", "a", "Looks.", "Look."],
  ["---\ndescription: >\n  Looks\n  hard.\n---\nOne.\n---\nTwo.", "a", "Looks hard.", "One.\n---\nTwo."],
  ["---\ndescription: Use it: often\n---", "a", "Use it: often", "Use it: often"],
  ["Look.", "a", "The harness's a.", "Look."],
])("an owner's file %j", (text, name, description, instructions) =>
  expect(listSubagents({ "agents/a.md": text })).toEqual([{ name: `walledbox:${name}`, description, instructions }]),
);
