import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { system } from "./programs.ts";

const IDENTITY = {
  GIT_AUTHOR_NAME: "lab",
  GIT_AUTHOR_EMAIL: "lab@web.test",
  GIT_COMMITTER_NAME: "lab",
  GIT_COMMITTER_EMAIL: "lab@web.test",
};

/** Runs git with none of the machine's git settings. */
export function git(folder: string, ...args: string[]): string {
  return system("git", args, { cwd: folder, env: { ...IDENTITY, GIT_CONFIG_NOSYSTEM: "1" } });
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** Makes a repository with these files in one commit on `main`, and returns its folder. */
export function makeRepository(folder: string, files: Record<string, string>): string {
  writeFiles(folder, files);
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "--message=Begin");
  return folder;
}
