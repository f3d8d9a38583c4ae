// Lists the names that the released libraries export, with the declarations behind them.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { RELEASED_FOLDER } from "./build.ts";

const read = (path: string) => readFileSync(join(RELEASED_FOLDER, "dist", "types", path), "utf8");

/** A declaration file and all that it imports, without comments. */
function declarations(path: string): [path: string, text: string][] {
  const text = read(path).replace(/ *\/\*\*.*?\*\/\n/gs, "");
  const imported = [...text.matchAll(/from "(\..*)\.ts"/g)].map((match) => join(dirname(path), `${match[1]}.d.ts`));
  return [[path, text], ...imported.flatMap(declarations)];
}

export async function recordExports(library: string) {
  const index = `${library}/index.d.ts`;
  return {
    values: Object.keys(await import(join(RELEASED_FOLDER, "dist", "lib", `${library}.js`))),
    types: [...read(index).matchAll(/\btype (?:\{ )?(\w+)/g)].map((match) => match[1]),
    declarations: Object.fromEntries(declarations(index)),
  };
}
