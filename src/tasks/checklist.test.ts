import { expect, test } from "vitest";
import { readChecklist } from "./checklist.ts";

test.each([
  ["every kind of list", "- [ ] a\n\n* [ ] b\n\n1. [ ] c\n\n> + [ ] d", ["a", "b", "c", "d"]],
  ["nested lines", "- [ ] a\n  more\n  - [ ] part\n- [ ] b", ["a\nmore\n- [ ] part", "b"]],
  ["an item's own code", "- [ ] a\n\n  ```\n  - [] x\n  ```", ["a\n\n```\n- [] x\n```"]],
  ["checked items, with all below them", "- [x] a\n  - [ ] part\n- [X] b\n- [ ] c", ["c"]],
  ["items under a plain one", "- Backend\n  - [ ] a\n\t- [ ] b", ["a\n- [ ] b"]],
  ["code and comments", "```\n- [ ] a\n```\n\n    - [ ] b\n\n<!--\n- [ ] c\n-->\n\n- [ ] d", ["d"]],
  ["prose and links", "# Plan\nSee [ ](x).\n\n- [](y)\n- plain", []],
  ["an empty line of a template", "- [ ] a\n- [ ]\n- [ ] \n", ["a"]],
  ["an empty item below, which makes a heading", "- [ ] a\n  -\n- [x] b\n  -\n  - [ ] part", ["a\n-"]],
  ["files that were joined, each with its byte order mark", "- [ ] a\n\ufeff- [ ] b", ["a", "b"]],
  ["no-break spaces", "-\xa0[\xa0]\xa0a\xa0b\n\xa0\xa0more", ["a\xa0b\nmore"]],
])("%s", (_name, markdown, items) => {
  expect(readChecklist(markdown)).toEqual({ items, nearMisses: [] });
});

test.each([
  "- [] a",
  "-[ ] a",
  "[ ] a",
  "• [ ] a",
  "- [ ]a",
  "- \\[ \\] a",
  "```\nnever closed\n\n- [ ] a",
  "- [ ] first\n-[ ] a",
  "- [ ]\n  a",
  "<details>\n- [ ] a\n</details>",
])("%j is reported, so that no task is lost without a word", (markdown) => {
  expect(readChecklist(markdown).nearMisses).toHaveLength(1);
});
