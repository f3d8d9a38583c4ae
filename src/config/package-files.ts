import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// The bundler puts every chunk of the program directly in dist/.
const dist = dirname(fileURLToPath(import.meta.url));

/** The files of one of the installed package's own folders, in a fixed order. */
export function packageFiles(folder: "dist" | "image"): { path: string; content: Buffer }[] {
  const root = join(dist, "..", folder);
  const names = readdirSync(root, { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? [entry.name] : []));
  return names.sort().map((path) => ({ path, content: readFileSync(join(root, path)) }));
}

export function packageVersion(): string {
  return String(JSON.parse(readFileSync(join(dist, "package.json"), "utf8")).version);
}
