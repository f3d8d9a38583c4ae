import { stringify } from "smol-toml";
import * as z from "zod";
import { getFields } from "./schema-fields.ts";

function comment(text: string | undefined): string[] {
  return (text?.match(/\S.{0,97}(?=\s|$)|\S+/g) ?? []).map((line) => `# ${line}`);
}

export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(", ")}]`;
  if (typeof value !== "object" || value === null) return stringify({ v: value }).slice("v = ".length).trim();
  const pairs = Object.entries(value).map(([key, inner]) => tomlPair(key, inner));
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}

export function tomlPair(key: string, value: unknown): string {
  return `${/^[\w-]+$/.test(key) ? key : inlineToml(key)} = ${inlineToml(value)}`;
}

function table(schema: z.core.$ZodType, value: unknown, path: string[]): string[] {
  const values = new Map(Object.entries(value ?? {}));
  const fields = Object.entries(getFields(schema) ?? {});
  const describe = (field: z.core.$ZodType) => comment(z.globalRegistry.get(field)?.description);
  const settings = fields.flatMap(([key, field]) => {
    if (getFields(field)) return [];
    const setting = values.get(key);
    const isEmptyTable = z.strictObject({}).safeParse(setting).success;
    // An empty inline table could not be extended by a table further down.
    const line = setting === undefined || isEmptyTable ? `# ${key} =` : `${key} = ${inlineToml(setting)}`;
    return [[...describe(field), line].join("\n")];
  });
  const tables = fields.flatMap(([key, field]) => {
    if (!getFields(field)) return [];
    const [first = "", ...rest] = table(field, values.get(key), [...path, key]);
    return [[...describe(field), `[${[...path, key].join(".")}]`, first].join("\n"), ...rest];
  });
  return [...settings, ...tables];
}

/** A whole config file, with each setting under its description. */
export function commentedToml<T>(heading: string, schema: z.ZodType<T>, value: T): string {
  return `${[comment(heading).join("\n"), ...table(schema, value, [])].join("\n\n")}\n`;
}
