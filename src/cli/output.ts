import { styleText } from "node:util";
import { errorMessage, Failure } from "../lib/failure.ts";
import { plainJson, plainText, tableLines } from "../lib/plain-text.ts";

export function paint(
  style: Parameters<typeof styleText>[0],
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
) {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb"
    ? styleText(style, text, { validateStream: false })
    : text;
}

/** Prints a result. Whatever the text holds, it cannot steer the terminal. */
export function say(text: string): void {
  process.stdout.write(`${plainText(text)}\n`);
}

/** Prints progress or a warning, apart from the result. */
export function note(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}

export function sayJson(value: unknown): void {
  process.stdout.write(`${plainJson(value, 2)}\n`);
}

/** Prints rows in aligned columns. */
export function sayTable(rows: string[][]): void {
  if (rows.length > 0) say(tableLines(rows).join("\n"));
}

function noteDetails({ output, next }: Failure): void {
  const lines = output?.trim().split(/[\r\n]+/) ?? [];
  for (const line of lines.slice(-25)) if (line) note(`  | ${line}`);
  if (next) note(`Next: ${next}`);
}

/** Prints a failure that does not end the command. */
export function reportWarning(failure: Failure): void {
  note(`Warning: ${failure.message}`);
  noteDetails(failure);
}

/** Prints an error's cause, output and next step, and gives the exit code for it. */
export function reportError(error: unknown): number {
  if (error instanceof AggregateError && error.errors.length > 0) return Math.max(...error.errors.map(reportError));
  const failure = error instanceof Failure ? error : new Failure(errorMessage(error));
  process.stderr.write(`${paint("red", "walledbox:", process.stderr)} ${plainText(failure.message)}\n`);
  noteDetails(failure);
  return failure.exitCode;
}
