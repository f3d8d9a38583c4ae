import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import type { Copy } from "./copy.ts";
import { pathIn, splitRecords } from "./git.ts";

/** The files and folders of the checkout that are tracked, or new and not ignored, or among `others`. */
export async function listWorkTree(checkout: string, copy: Copy, options: string[], others: string[]) {
  const list = [...options, "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = splitRecords(await copy.git(list, undefined, { GIT_WORK_TREE: checkout }));
  const statOf = (name: string) => lstatSync(pathIn(checkout, name), { throwIfNoEntry: false });
  // A tracked folder that has become a link would lead out of the checkout.
  const isReal = new Map([[".", true]]);
  const isRealFolder = (name: string): boolean => {
    if (!isReal.has(name)) isReal.set(name, isRealFolder(dirname(name)) && statOf(name)?.isDirectory() === true);
    return isReal.get(name) === true;
  };

  const found = { files: [] as string[], folders: [] as string[] };
  for (const name of new Set([...listed, ...others].map((entry) => entry.replace(/\/$/, "")))) {
    const stats = isRealFolder(dirname(name)) ? statOf(name) : undefined;
    if (stats?.isDirectory()) found.folders.push(name);
    else if (stats?.isFile() || stats?.isSymbolicLink()) found.files.push(name);
  }
  return found;
}
