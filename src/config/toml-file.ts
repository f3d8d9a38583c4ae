import { readFileSync, statSync } from "node:fs";
import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { decodeStrictly, decodeText } from "../lib/decode-text.ts";
import { errorMessage, Failure, usageFailure } from "../lib/failure.ts";
import { plainLine, shortened } from "../lib/plain-text.ts";
import { refuseNewerFormat } from "../lib/record.ts";
import { CONFIG_FORMAT } from "../policy/schema.ts";
import { shownLine } from "../secrets/project-env.ts";
import { findLine } from "./toml-lines.ts";
import { describeProblems, type Problem, wordIssue } from "./toml-problems.ts";

export type TomlFile<T> = { path: string; text: string; value: T };

const MAX_FILE_BYTES = 256 * 1024;
const MAX_PROBLEMS = 20;
const NEXT = "Correct this, then try again. Nothing was changed.";

const withLineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");

/** For a project's file that is only searched, and may be in any encoding. Wrong bytes are replaced. */
export const decoded = (bytes: Buffer) => withLineFeeds(decodeText(bytes));

/** Text as editors save it: UTF-8, or UTF-16 with its mark, and any line ending. All else is refused. */
export const decodeOwnerText = (bytes: Buffer, name: string) => withLineFeeds(decodeStrictly(bytes, name));

export function problemsFailure(file: { path: string; text: string }, problems: Problem[]): Failure {
  const lines = problems.slice(0, MAX_PROBLEMS).map(({ path, message }) => {
    const key = shortened(path.filter((part) => typeof part === "string").join("."), 120);
    return plainLine(`${file.path}:${findLine(file.text, path)}: ${key} ${message}${/[.?]$/.test(message) ? "" : "."}`);
  });
  return usageFailure(lines.join("\n"), NEXT);
}

function syntaxFailure(path: string, text: string, error: TomlError): Failure {
  const line = text.split("\n")[error.line - 1] ?? "";
  const reason = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
  const hint = /[‘’“”]/.test(line)
    ? ' Use straight quotes (").'
    : line.includes("\u00a0")
      ? " It has a no-break space; use a plain one."
      : /^[^=]+=\s*[^\s"'[{]/.test(line) && !reason?.includes("redefine")
        ? ' Text, and a size such as "4 GiB", goes in quotes.'
        : "";
  const quoted = shortened(shownLine(line.trim().slice(0, 1000)), 120);
  return usageFailure(plainLine(`${path}:${error.line}: cannot read \`${quoted}\`: ${reason}.${hint}`), NEXT);
}

export function parseToml<T>(path: string, text: string, schema: z.ZodType<T>): TomlFile<T> {
  let document: Record<string, unknown>;
  try {
    document = parse(text);
  } catch (error) {
    throw error instanceof TomlError ? syntaxFailure(path, text, error) : error;
  }
  if (typeof document.format === "number" && document.format > CONFIG_FORMAT) {
    refuseNewerFormat(document.format, CONFIG_FORMAT, `${path}:${findLine(text, ["format"])}: the file`, 2);
  }
  const result = schema.safeParse(document, { error: wordIssue });
  if (!result.success) throw problemsFailure({ path, text }, describeProblems(schema, result.error.issues));
  return { path, text, value: result.data };
}

/** The text of one of the owner's files, or undefined if there is none. */
export function readOwnerText(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 1024} KiB`);
    return decodeOwnerText(readFileSync(path), path);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw usageFailure(`Cannot read ${path}: ${errorMessage(error)}.`, NEXT);
  }
}

export function readToml<T>(path: string, schema: z.ZodType<T>): TomlFile<T> | undefined {
  const text = readOwnerText(path);
  return text === undefined ? undefined : parseToml(path, text, schema);
}
