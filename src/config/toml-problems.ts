import leven from "leven";
import type * as z from "zod";
import { listKeyPaths } from "./schema-fields.ts";
import type { KeyPath } from "./toml-lines.ts";

/** `message` completes a sentence that begins with the key. */
export type Problem = { path: KeyPath; message: string };

const TYPE_NAMES: Record<string, string> = {
  string: "text in quotes",
  number: "a number, with no quotes",
  int: "a whole number",
  boolean: "true or false, with no quotes",
  array: "a list in square brackets",
  object: "a table",
  record: "a table",
};

/** Words for the issues that a schema leaves unworded. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") {
    return issue.input === undefined ? "is missing" : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  }
  if (issue.code === "invalid_value")
    return `must be ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
  if (issue.code === "too_small" && issue.origin === "string") return "must not be empty";
  return undefined;
}

function unknownKey(schema: z.ZodType, parent: KeyPath, key: string): Problem {
  const known = listKeyPaths(schema);
  const distanceTo = (path: string[]) => leven(key.toLowerCase().slice(0, 64), path.at(-1) ?? "");
  const [nearest] = known.filter((path) => distanceTo(path) <= 2).sort((a, b) => distanceTo(a) - distanceTo(b));
  const siblings = known.filter((path) => path.slice(0, -1).join() === parent.join()).map((path) => path.at(-1));
  const hint = nearest
    ? `. Did you mean ${nearest.join(".")}?`
    : siblings.length > 0
      ? `. The settings here are: ${siblings.join(", ")}`
      : "";
  return { path: [...parent, key], message: `is not a setting${hint}` };
}

export function describeProblems(schema: z.ZodType, issues: z.core.$ZodIssue[]): Problem[] {
  return issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.slice(0, 20).map((key) => unknownKey(schema, issue.path, key))
      : [{ path: issue.path, message: issue.message }],
  );
}
