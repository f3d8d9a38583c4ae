import { expect, test } from "vitest";
import { checkedPathToFree, isScratch } from "./control/free-space.ts";
import { parseDeletedOpenBytes, parseUsage, pickLargest } from "./usage.ts";

test("a file's name cannot forge another record", () => {
  expect(parseUsage("10\t/a\n99\t/b\0junk\0")).toEqual([{ path: "/a\n99\t/b", bytes: 10 }]);
});

test("a folder gives way to the entries that fill it, and stands for many small ones", () => {
  const sizes = { "/tmp": 600, "/tmp/big": 590, "/srv": 400, "/srv/one": 30, "/srv/tiny": 1 };
  const usages = Object.entries(sizes).map(([path, bytes]) => ({ path, bytes }));
  expect(pickLargest(usages, 1000).map(({ path }) => path)).toEqual(["/tmp/big", "/srv", "/srv/one"]);
});

test("a deleted file counts once, and not at all while it has another name", () => {
  expect(parseDeletedOpenBytes("1:5 0 8\n1:5 0 8\n1:6 1 800\n1:7 0 -9\n")).toBe(4096);
});

test.each(["/", "/workspace/", "/tmp/../usr", "workspace/out", ""])("%j may not be freed", (path) => {
  expect(() => checkedPathToFree(path)).toThrow();
});

test("only what is within scratch needs no snapshot", () => {
  const paths = ["/tmp/x", "/tmp", "/tmpx", "/tmp/../srv/db"];
  expect(paths.map(checkedPathToFree).map(isScratch)).toEqual([true, true, false, false]);
});
