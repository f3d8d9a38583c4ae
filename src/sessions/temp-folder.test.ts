import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { withScratchFolder } from "../lib/scratch-folder.ts";
import { removeTempFolders, sessionTempFolder } from "./temp-folder.ts";

test("a session's folder goes alone or with all the others, and nothing else does", () =>
  withScratchFolder(tmpdir(), async (parent) => {
    const [one, other, link] = ["a", "ab", "c"].map((session) => basename(sessionTempFolder(session)));
    for (const name of [one, other, "project"]) mkdirSync(join(parent, name, "inner"), { recursive: true });
    symlinkSync(join(parent, "project"), join(parent, link));

    removeTempFolders("a", parent);
    expect(readdirSync(parent).sort()).toEqual(["project", other, link]);
    removeTempFolders(undefined, parent);
    expect(readdirSync(parent, { recursive: true })).toEqual(["project", "project/inner"]);
  }));
