import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { tryGitOutput } from "./git.ts";

function listModules(gitFolder: string, under: string): string[] {
  const folder = join(gitFolder, under);
  if (!existsSync(folder)) return [];
  if (existsSync(join(folder, "HEAD")) && existsSync(join(folder, "objects"))) return [under];
  // A submodule's name may have slashes in it.
  const folders = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.flatMap(({ name }) => listModules(gitFolder, `${under}/${name}`));
}

/**
 * The repositories that git keeps in `gitFolder` for submodules that are not checked out, relative to it. They can
 * hold commits that exist nowhere else. Git cannot open one whose work tree was deleted without `submodule deinit`.
 */
export async function listUnusedModules(gitFolder: string): Promise<{ path: string; canOpen: boolean }[]> {
  const unused = [];
  for (const path of listModules(gitFolder, "modules")) {
    const folder = join(gitFolder, path);
    const workTree = await tryGitOutput("/", "config", `--file=${join(folder, "config")}`, "--get", "core.worktree");
    if (workTree && existsSync(resolve(folder, workTree, ".git"))) continue;
    unused.push({ path, canOpen: !workTree || existsSync(resolve(folder, workTree)) });
  }
  return unused;
}
