import { existsSync } from "node:fs";
import { join } from "node:path";
import { findCheckoutRoot, gitOutput } from "../../../checkout/git.ts";
import { listUnusedModules } from "../../../checkout/modules.ts";
import { askGit } from "./owner-git.ts";

/** The repositories of the owner's submodules, by path. They come from the checkout, never from the box's word. */
export async function listOwnSubmodules(checkout: string): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const gitFolder = await gitOutput(checkout, "rev-parse", "--absolute-git-dir");
  for (const { path, canOpen } of await listUnusedModules(gitFolder))
    if (canOpen) found.set(path.slice("modules/".length), join(gitFolder, path));
  const entries = await askGit(checkout, ["ls-files", "-z", "--stage"]);
  for (const [, path = ""] of entries.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)) {
    const folder = join(checkout, path);
    if (!existsSync(join(folder, ".git")) || (await findCheckoutRoot(folder).catch(() => "")) !== folder) continue;
    found.set(path, folder);
    for (const [inner, repository] of await listOwnSubmodules(folder)) found.set(`${path}/${inner}`, repository);
  }
  return found;
}
