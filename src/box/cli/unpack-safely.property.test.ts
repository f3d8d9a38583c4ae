import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { cuts, inChunks, seeded, textOf } from "../../../lab/properties.ts";
import { packFiles } from "../../engine/archive.ts";
import { unpackSafely } from "./unpack-safely.ts";

// At most three steps up, which a broken check would still keep within the test's own folder.
const paths = textOf(["/x", "/x", "/link", "/..", "/.", "/", "/.git", "/.GIT.", "/.g\u200cit"], 3, 1).map(
  (rest) => `a${rest}`,
);
const entries = fc.oneof(
  fc.record({ path: paths, content: fc.constant("x"), mode: fc.constantFrom(0o644, 0o4777) }),
  fc.record({ path: paths, linkTo: fc.constantFrom("..", ".") }),
);

test("any archive from the box makes only files and folders, inside the target and with no .git", async () => {
  const folder = mkdtempSync(join(tmpdir(), "unpack-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const parent = join(folder, "1/2/3");
  let filesMade = 0;
  const property = fc.asyncProperty(fc.array(entries, { maxLength: 4 }), cuts, async (all, places) => {
    rmSync(parent, { recursive: true, force: true });
    mkdirSync(parent, { recursive: true });
    const tar = Readable.from(inChunks(await packFiles(all), places));
    await unpackSafely(tar, "a", join(parent, "target"), 1024 ** 2).catch(() => {});
    for (const path of readdirSync(folder, { recursive: true }))
      expect(path).toMatch(/^1(\/2(\/3(\/target(\/(x|link))*)?)?)?$/);
    const made = readdirSync(parent, { recursive: true, withFileTypes: true });
    expect(made.filter((entry) => entry.isSymbolicLink())).toEqual([]);
    filesMade += made.filter((entry) => entry.isFile()).length;
  });
  await fc.assert(property, seeded());
  expect(filesMade).toBeGreaterThan(0);
});
