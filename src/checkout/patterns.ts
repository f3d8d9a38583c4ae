// The files outside the work tree that say what is ignored, what is checked out, and how files are converted.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Copy, Original } from "./copy.ts";
import { tryGitOutput } from "./git.ts";

/** Not part of info/attributes, which overrides the project's own attributes where the global file yields to them. */
export const GLOBAL_ATTRIBUTES = "info/global-attributes";

async function findGlobalFile(checkout: string, key: string, usualName: string): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", usualName);
  const path = (await tryGitOutput(checkout, "config", "--type=path", "--get", key)) ?? usual;
  return path && resolve(checkout, path);
}

export async function copyPatterns({ checkout, gitFolder, commonFolder }: Original, copy: Copy): Promise<void> {
  const sources = {
    // A later line overrides an earlier one, as info/exclude overrides the global file.
    "info/exclude": [await findGlobalFile(checkout, "core.excludesFile", "ignore"), join(commonFolder, "info/exclude")],
    [GLOBAL_ATTRIBUTES]: [await findGlobalFile(checkout, "core.attributesFile", "attributes")],
    "info/attributes": [join(commonFolder, "info/attributes")],
    "info/grafts": [join(commonFolder, "info/grafts")],
    "info/sparse-checkout": [join(gitFolder, "info/sparse-checkout")],
  };
  for (const [name, paths] of Object.entries(sources)) {
    const texts = paths.filter(existsSync).map((path) => readFileSync(path, "latin1").replace(/^\xef\xbb\xbf/, ""));
    if (texts.length > 0) writeFileSync(join(copy.gitFolder, name), texts.join("\n"), "latin1");
  }
}
