import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "../../../lab/properties.ts";
import { mergeAccounts } from "./accounts.ts";

const names = fc.constantFrom("root", "ada", "postgres", "__proto__", "");
const ids = fc.constantFrom("0", "1", "2", "", "x", "-1", "1.5", "1e30", "4294967295", "4294967296");
const row = ([name, id]) => `${name}:x:${id}:0::/:/bin/sh\n`;

test("whatever is in a box's passwd, its lines stay, and the image's files get ids that a file can have", () => {
  const fresh = [
    ["root", 0],
    ["postgres", 1],
    ["daemon", 2],
  ]
    .map(row)
    .join("");
  const property = fc.property(fc.array(fc.tuple(names, ids)), (old) => {
    const passwd = old.map(row).join("");
    const { files, users } = mergeAccounts({ passwd }, { passwd: fresh });
    expect(files.passwd.slice(0, passwd.length)).toBe(passwd);
    const added = files.passwd
      .slice(passwd.length)
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(":")[2]);
    expect(new Set(added).size).toBe(added.length);
    for (const id of added) expect(old.map(([, each]) => each)).not.toContain(id);
    for (const [, id] of users) expect(Number.isInteger(id) && id >= 0 && id < 2 ** 32 - 1).toBe(true);
  });
  fc.assert(property, seeded(300));
});
