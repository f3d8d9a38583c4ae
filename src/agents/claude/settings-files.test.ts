import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findMainCheckout, readSettingsFiles } from "./settings-files.ts";

test("a worktree has its own committed settings, and the main checkout's local ones", () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "settings-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const script = `git init -q main && cd main && mkdir .claude && printf committed >.claude/settings.json
    git add . && git -c user.name=a -c user.email=a@a.test commit -qm a && git worktree add -q ../task
    printf changed >.claude/settings.json && printf local >.claude/settings.local.json`;
  execFileSync("sh", ["-ec", script], { cwd: folder });

  expect(findMainCheckout(join(folder, "task/.claude"))).toBe(join(folder, "main"));
  expect(findMainCheckout(join(folder, "main"))).toBeUndefined();
  expect(readSettingsFiles(join(folder, "task"), folder)).toEqual([
    { file: ".claude/settings.json", text: "committed" },
    { file: ".claude/settings.local.json", text: "local" },
  ]);
});
