import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readOwnerText } from "../config/toml-file.ts";
import { usageFailure } from "../lib/failure.ts";

/** What makes one harness differ from another: invariants.txt, roles.json and agents/*.md, by path. */
export type HarnessFiles = Record<string, string>;

export const INVARIANTS_FILE = "invariants.txt";
export const ROLES_FILE = "roles.json";
const MAX_AGENTS = 50;

export function readInvariantsFile(path: string): string {
  const text = readOwnerText(path);
  if (text === undefined) throw usageFailure(`There is no file ${path}.`, "Name a file of invariants.");
  return text;
}

/** The files that a harness folder has. Only invariants.txt is required. */
export function readHarnessFolder(folder: string): HarnessFiles {
  const agents = join(folder, "agents");
  const names = existsSync(agents) ? readdirSync(agents).filter((name) => /^[^.].*\.md$/.test(name)) : [];
  if (names.length > MAX_AGENTS) throw usageFailure(`${agents} has more than ${MAX_AGENTS} agents.`, "Remove some.");
  // A folder may come from the agent's own branch, and a link in it would bring one of the owner's files into the box.
  const link = ["agents", INVARIANTS_FILE, ROLES_FILE, ...names.map((name) => `agents/${name}`)]
    .map((path) => join(folder, path))
    .find((path) => existsSync(path) && lstatSync(path).isSymbolicLink());
  if (link) throw usageFailure(`${link} is a link.`, "Put a copy in its place.");
  const files: HarnessFiles = { [INVARIANTS_FILE]: readInvariantsFile(join(folder, INVARIANTS_FILE)) };
  for (const path of [ROLES_FILE, ...names.map((name) => `agents/${name}`)]) {
    if (!/^[\w./-]+$/.test(path)) {
      throw usageFailure(`${join(folder, path)} cannot name an agent.`, "Use letters, digits and hyphens.");
    }
    const text = readOwnerText(join(folder, path));
    if (text !== undefined) files[path] = text;
  }
  return files;
}

/** The same wherever the folder lies, and whatever its line endings. */
export function harnessHash(files: HarnessFiles): string {
  const entries = Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash("sha256").update(JSON.stringify(entries)).digest("hex");
}
