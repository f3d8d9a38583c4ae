import { isDeepStrictEqual } from "node:util";

export type Change = { key: string; from: unknown; to: unknown };

function asTable(value: unknown): Map<string, unknown> | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value)
    ? new Map(Object.entries(value))
    : undefined;
}

/** The settings that differ, by dotted key. What one side lacks is null. */
export function changesBetween(before: unknown, after: unknown, key = ""): Change[] {
  const [old, next] = [asTable(before), asTable(after)];
  if (!old || !next) return isDeepStrictEqual(before, after) ? [] : [{ key, from: before ?? null, to: after ?? null }];
  return [...new Set([...old.keys(), ...next.keys()])].flatMap((name) =>
    changesBetween(old.get(name), next.get(name), key ? `${key}.${name}` : name),
  );
}
