import { join } from "node:path";
import { type Copy, type Original, readOriginal } from "../checkout/copy.ts";
import { findCheckoutRoot, joinRecords } from "../checkout/git.ts";
import { listUnusedModules } from "../checkout/modules.ts";

/** `commits` are those that the tips or the new commits point to, and `changed` those that only the new ones brought. */
export type Submodule = { name: string; path: string; commits: Set<string>; changed: Set<string> };

/** The agent may have written these, in commits that the owner merged. */
const staysInside = (path: string) => path.split(/[/\\]/).every((part) => !["", ".", ".."].includes(part));

/** The submodules that `tips` have. A partial clone may lack the trees that would tell, and then gives fewer. */
export async function listSubmodules(borrowing: Copy, tips: string[], newCommits: string[]): Promise<Submodule[]> {
  const read = (args: string[], input?: Buffer) => borrowing.git(args, input).then(String, () => "");
  const found = new Map<string, Submodule>();
  for (const tip of tips) {
    const tree = await read(["ls-tree", "-r", "-d", "-z", tip]);
    const links = [...tree.matchAll(/(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g)];
    if (links.length === 0) continue;
    const config = await read(["config", "-z", "--no-includes", `--blob=${tip}:.gitmodules`, "--list"]);
    const paths = [...config.matchAll(/(?<=^|\0)submodule\.([^\n\0]+)\.path\n([^\0]+)/g)];
    for (const [, commit = "", path = ""] of links) {
      const name = paths.find((match) => match[2] === path)?.[1] ?? path;
      if (!staysInside(name) || !staysInside(path)) continue;
      if (!found.has(path)) found.set(path, { name, path, commits: new Set(), changed: new Set() });
      found.get(path)?.commits.add(commit);
    }
  }
  if (found.size === 0) return [];
  const diff = ["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--no-renames", "--ignore-submodules=none"];
  const changes = await read(["--literal-pathspecs", ...diff, "--", ...found.keys()], joinRecords(newCommits, "\n"));
  for (const [, commit = "", path = ""] of changes.matchAll(/:\d+ 160000 \w+ (\w+) \w\0([^\0]+)/g)) {
    found.get(path)?.commits.add(commit);
    found.get(path)?.changed.add(commit);
  }
  return [...found.values()];
}

/** The owner's repository for a submodule, whether or not it is checked out. */
export async function openSubmodule(outer: Original, { name, path }: Submodule): Promise<Original | undefined> {
  const folder = join(outer.checkout, path);
  if ((await findCheckoutRoot(folder).catch(() => undefined)) === folder) return readOriginal(folder);
  const unused = (await listUnusedModules(outer.gitFolder)).find((each) => each.path === `modules/${name}`);
  return unused?.canOpen ? readOriginal(join(outer.gitFolder, unused.path)) : undefined;
}
