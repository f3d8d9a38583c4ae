// A repository names files by path. Only those that a box would get anyway may be read for it.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { readConfig } from "../checkout/config.ts";
import { listFilters } from "../checkout/filters.ts";
import { git } from "../checkout/git.ts";
import { readOwnerText } from "../config/toml-file.ts";
import { Failure } from "../lib/failure.ts";

/** Where `path` is from the top of the checkout, once links are followed. Undefined if that is outside it. */
export function placeIn(checkout: string, path: string): string | undefined {
  const absolute = resolve(checkout, path);
  const place = relative(checkout, existsSync(absolute) ? realpathSync(absolute) : absolute);
  return /^\.\.(\/|$)/.test(place) || isAbsolute(place) ? undefined : place;
}

/** As `placeIn`, for something that has to be there. `what` names it in the error. */
export function requirePlace(checkout: string, path: string, what: string): string {
  const place = placeIn(checkout, path);
  if (place === undefined) throw new Failure(`${what} ${resolve(checkout, path)} is outside the checkout`);
  if (!existsSync(join(checkout, place))) throw new Failure(`${what} ${join(checkout, place)} does not exist`);
  return place;
}

/** Those of `names` that go through one of the owner's filters. On disk such a file may be decrypted. */
async function findFiltered(repository: string, names: string[]): Promise<Set<string>> {
  const filters = listFilters(await readConfig(repository));
  if (filters.length === 0) return new Set();
  const input = names.map((name) => `${name}\0`).join("");
  const answers = String(await git(repository, ["check-attr", "-z", "--stdin", "filter"], { input })).split("\0");
  // Each answer is three fields: the name, the attribute and its value.
  return new Set(names.filter((_, at) => filters.includes(answers[at * 3 + 2] ?? "")));
}

type Listed = { path: string; isFiltered: boolean };

/** The files at `places` that git does not ignore, with those of submodules, from the top of `checkout`. */
export async function listFiles(checkout: string, places: string[], prefix = ""): Promise<Listed[]> {
  const holds = (folder: string, path: string) => folder === "" || `${path}/`.startsWith(`${folder}/`);
  const isWanted = (path: string) => places.some((place) => holds(place, path) || holds(path, place));
  const repository = join(checkout, prefix);
  const listed = await git(repository, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const names = [...new Set(listed.toString().split("\0").slice(0, -1))]
    .map((name) => join(name, "."))
    .filter((name) => isWanted(join(prefix, name)) && existsSync(join(repository, name)));
  const filtered = await findFiltered(repository, names);
  const files: Listed[] = [];
  for (const name of names) {
    const path = join(prefix, name);
    if (!lstatSync(join(checkout, path)).isDirectory()) files.push({ path, isFiltered: filtered.has(name) });
    else if (existsSync(join(checkout, path, ".git")))
      for (const inner of await listFiles(checkout, places, path)) files.push(inner);
  }
  return files;
}

/** The text of a file that is copied into the box as it is, with the checkout. */
export async function readCopiedFile(checkout: string, path: string, what: string): Promise<string> {
  const place = requirePlace(checkout, path, what);
  const file = (await listFiles(checkout, [place])).find((each) => each.path === place);
  if (!file) throw new Failure(`${what} ${join(checkout, place)} is one that git ignores`);
  if (file.isFiltered)
    throw new Failure(`${what} ${join(checkout, place)} is one that a git filter may have decrypted`);
  return readOwnerText(join(checkout, place)) ?? "";
}
