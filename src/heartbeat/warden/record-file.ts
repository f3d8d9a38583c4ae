import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { messageOf } from "../../lib/failure.ts";
import { parseStored } from "../../lib/format.ts";

/** A small record that outlasts the warden. A full disk or a damaged file is when alerts matter most, so neither throws. */
export function recordFile<T>(path: string, schema: { parse(value: unknown): T }, fresh: T) {
  let value = fresh;
  try {
    if (existsSync(path)) value = parseStored(schema, readFileSync(path, "utf8"), path);
  } catch (error) {
    console.error(`${messageOf(error)} It is begun afresh.`);
  }
  return {
    read: () => value,
    change(changes: Partial<T>): void {
      const before = JSON.stringify(value);
      value = { ...value, ...changes };
      if (JSON.stringify(value) === before) return;
      try {
        writeFileSync(`${path}.new`, JSON.stringify(value), { flush: true });
        renameSync(`${path}.new`, path);
      } catch (error) {
        console.error(`${path} cannot be written: ${messageOf(error)}`);
      }
    },
  };
}
