import { isDeepStrictEqual } from "node:util";
import { patch } from "@decimalturn/toml-patch";
import { parse } from "smol-toml";
import { usageFailure } from "../lib/failure.ts";
import { topLevelTables } from "./toml-lines.ts";
import { tomlPair } from "./toml-template.ts";

export const valueAt = (table: unknown, path: string[]): unknown =>
  path.reduce((inner, key) => new Map(Object.entries(inner ?? {})).get(key), table);

/** A copy of `table` with one value changed. */
export function withValue(table: unknown, [key, ...rest]: string[], value: unknown): unknown {
  return key === undefined ? value : { ...Object(table), [key]: withValue(valueAt(table, [key]), rest, value) };
}

/** Adds a key to its table: in place of its commented-out line if there is one, or else after the table's last key. */
function insertKey(text: string, path: string[], value: unknown): string | undefined {
  const tables = topLevelTables(text);
  const index = tables.findIndex((table) => isDeepStrictEqual(table.path, path.slice(0, -1)));
  const [table, key = ""] = [tables[index], path.at(-1)];
  if (!table) return undefined;
  const lines = text.split("\n");
  const blank = lines.slice(table.firstLine, tables[index + 1]?.firstLine).indexOf(`# ${key} =`);
  lines.splice(blank < 0 ? table.lastLine : table.firstLine + blank, blank < 0 ? 0 : 1, tomlPair(key, value));
  return lines.join("\n");
}

/** The text of a TOML file with one value set. Comments and layout are kept. */
export function setInToml(text: string, path: string[], value: unknown): string {
  const before = parse(text);
  const after = withValue(before, path, value);
  // toml-patch would put a new key below the comment that belongs to the next table.
  const missing = path.findIndex((_, index) => valueAt(before, path.slice(0, index + 1)) === undefined);
  const added = path.slice(0, missing + 1);
  const isNewKey = added.length > 1 || (added.length === 1 && path.length === 1);
  const edited = (isNewKey && insertKey(text, added, valueAt(after, added))) || patch(text, after);
  if (isDeepStrictEqual(structuredClone(parse(edited)), structuredClone(after))) return edited;
  throw usageFailure(`${path.join(".")} cannot be set in a file with this layout.`, "Use `walledbox config edit`.");
}
