// A token does not belong in box.toml's project.env, but one that is there is not printed.
import { looksSecret } from "./guess.ts";

const TABLE = "project.env";

/** The value of the setting with this dotted key, as it may be shown. */
export function shownSetting(key: string, value: unknown): unknown {
  if (typeof value === "string")
    return key.startsWith(`${TABLE}.`) && looksSecret(key.slice(TABLE.length + 1), value) ? "(hidden)" : value;
  if (key !== TABLE || !value) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, shownSetting(`${key}.${name}`, each)]));
}

/** A line of TOML that could not be read, as it may be quoted. Only variables have names in capitals. */
export const shownLine = (line: string) =>
  line.replace(/\b([A-Z_][A-Z\d_]*)"?\s*=\s*(.+)/, (all, name, value) =>
    looksSecret(name, value) ? `${name} = (hidden)` : all,
  );

export const listTokens = (env: Record<string, string>) =>
  Object.entries(env).flatMap(([name, value]) => (looksSecret(name, value) ? [name] : []));
