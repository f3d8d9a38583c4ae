import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

function listNamed(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const inner = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return inner.map(({ name }) => join(folder, name, "devcontainer.json")).sort();
}

/** The checkout's devcontainer.json. If none can be used, `unread` names each that is there, and says why. */
export function findFile(checkout: string): { path?: string; unread: string[] } {
  const usual = [".devcontainer/devcontainer.json", ".devcontainer.json"].map((place) => join(checkout, place));
  const named = listNamed(join(checkout, ".devcontainer"));
  const isFile = (path: string) => entryAt(path)?.isFile();
  const [first, second] = named.filter(isFile);
  const path = usual.find(isFile) ?? (second ? undefined : first);
  if (path) return { path, unread: [] };
  const why = (each: string) =>
    isFile(each)
      ? "there are several to choose from, and no .devcontainer/devcontainer.json"
      : "it is not a regular file";
  return { unread: [...usual, ...named].filter(entryAt).map((each) => `${each}, because ${why(each)}`) };
}
