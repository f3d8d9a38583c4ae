import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Resolves links in as much of a path as exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
}
