import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { decodeText } from "../../lib/decode-text.ts";
import { Failure } from "../../lib/failure.ts";
import { replaceFile } from "../replace-file.ts";
import { INDEX_FILE } from "./categories.ts";

const MAX_FILE_MIB = 32;

/** A memory file's text, empty if there is none. With `exact`, bytes that would not survive a rewrite are refused. */
export function readMemoryFile(path: string, { exact = false } = {}): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return "";
  if (!stats.isFile() || stats.size > MAX_FILE_MIB * 1024 ** 2) {
    throw new Failure(`${path} is not a file of at most ${MAX_FILE_MIB} MiB.`, { next: "Move it away, or split it." });
  }
  const bytes = readFileSync(path);
  try {
    return decodeText(bytes, { fatal: exact });
  } catch {
    throw new Failure(`${path} is not UTF-8 text.`, { next: "Save it as UTF-8. Nothing was changed." });
  }
}

/** Replaces a file whole. A link, such as one into a dotfiles repository, stays a link. */
export function writeMemoryFile(path: string, text: string, { flush = true } = {}): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  replaceFile(target, text, { flush });
}

/** Every Markdown file in the folder but the index. */
export function memoryFileNames(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^[^.].*\.md$/.test(name) && name !== INDEX_FILE).sort();
}
