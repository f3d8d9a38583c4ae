import { expect, test } from "vitest";
import { sampleInstalled } from "../../../policy/sample-installed.ts";
import { describeBox } from "./briefing.ts";

test.each([
  ["https://github.com/acme/shop.git", true],
  ["https://github.com.example.test/acme/shop.git", false],
  ["https://notgithub.com/acme/shop.git", false],
  ["https://git.example.test/mirrors/github.com/acme/shop.git", false],
])("with the repository %s, the agent is told that GitHub works: %s", (url, expected) => {
  const told = describeBox(sampleInstalled({ repository: { url } }));
  expect(told.some((line) => line.includes("on GitHub"))).toBe(expected);
});
