import { expect, test } from "vitest";
import { mergeAccounts } from "./accounts.ts";

test("the box's ids stay, and a fresh image's accounts make way for them", () => {
  const old = {
    passwd: "root:x:0:0::/root:/bin/zsh\npostgres:x:100:100::/:\nsshd:x:105:100::/:\n",
    group: "root:x:0:\npostgres:x:100:\n",
    shadow: "root:mine:\n",
  };
  const fresh = {
    passwd: "root:x:0:0::/root:/bin/bash\nredis:x:100:100::/:\nnew:x:101:0::/:\nsshd:x:102:0::/:\n",
    group: "root:x:0:\nredis:x:100:\n",
    shadow: "root:*:\nredis:*:\n",
  };
  expect(mergeAccounts(old, fresh)).toEqual({
    files: {
      // 101 and 102 own files of the fresh image, so redis gets neither.
      passwd: `${old.passwd}redis:x:103:101::/:\nnew:x:101:0::/:\n`,
      group: `${old.group}redis:x:101:\n`,
      shadow: "root:mine:\nredis:*:\n",
      gshadow: "",
    },
    users: [
      [100, 103],
      [102, 105],
    ],
    groups: [[100, 101]],
  });
});

test("a box that lost its account files gets the image's", () => {
  const fresh = { passwd: "root:x:0:0::/:\n", group: "root:x:0:\n", shadow: "root:*:\n", gshadow: "root:*::\n" };
  expect(mergeAccounts({ passwd: "\0\0\0" }, fresh)).toEqual({ files: fresh, users: [], groups: [] });
});
