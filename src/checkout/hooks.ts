import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { toLatin1 } from "../lib/latin1.ts";
import { realPath } from "../lib/real-path.ts";
import type { Original } from "./copy.ts";
import { gitOutput } from "./git.ts";

const HOOK = /^((pre|post)-[a-z-]+|(applypatch|commit|prepare-commit)-msg|reference-transaction)$/;
/** Husky generates its hooks and these files in a folder that ignores itself. */
const HUSKY_FILES = ["h", "husky.sh", ".gitignore"];

type Hooks = {
  /** `core.hooksPath` for the box, if the hooks are inside the work tree. */
  path?: string;
  /** Files to copy even if they are ignored. */
  files: string[];
  /** Hooks outside the work tree are the owner's private programs, and are not copied. */
  leftBehind: string[];
};

export async function findHooks({ checkout }: Original): Promise<Hooks> {
  const folder = realPath(resolve(checkout, await gitOutput(checkout, "rev-parse", "--git-path", "hooks")));
  const names = existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];
  const path = relative(realpathSync(checkout), folder) || ".";
  if (!path.split("/").some((part) => part === ".." || part === ".git")) {
    const wanted = names.filter((name) => HOOK.test(name) || HUSKY_FILES.includes(name));
    return { path, files: wanted.map((name) => toLatin1(join(path, name))), leftBehind: [] };
  }
  const hooks = names.filter((name) => HOOK.test(name)).map((name) => join(folder, name));
  const isFile = (hook: string) => statSync(hook, { throwIfNoEntry: false })?.isFile();
  // Git LFS installs its own hooks in the box.
  return { files: [], leftBehind: hooks.filter((hook) => isFile(hook) && !readFileSync(hook).includes("git lfs ")) };
}
