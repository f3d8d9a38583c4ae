import { confirm, isCancel, select, text } from "@clack/prompts";
import { plainLine } from "../../lib/plain-text.ts";

/** Ctrl-C at a question. The prompt has put the terminal back by then. */
export class Cancelled extends Error {}

function given<T>(answer: T): Exclude<T, symbol> {
  if (isCancel(answer)) throw new Cancelled();
  return answer as Exclude<T, symbol>;
}

export async function choose<T extends string>(message: string, choices: Record<T, string>): Promise<T> {
  const options = Object.entries<string>(choices).map(([value, label]) => ({ value, label: plainLine(label) }));
  return given(await select({ message: plainLine(message), options })) as T;
}

export async function type(
  message: string,
  initialValue = "",
  problemOf: (typed: string) => string | undefined = () => undefined,
): Promise<string> {
  const validate = (typed = "") => (typed.trim() === "" ? "Type an answer, or press Ctrl-C." : problemOf(typed.trim()));
  return given(await text({ message, initialValue, validate })).trim();
}

export async function wants(message: string): Promise<boolean> {
  return given(await confirm({ message: plainLine(message), initialValue: true }));
}
