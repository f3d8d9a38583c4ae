// Lists command lines that the released program accepts: every command, positional and flag, and edge values.
import type { Argument, Command, Option } from "commander";
import { dryRun, type Main } from "./dry-run.ts";

const NUMBERS = ["0", "0.0001", "0.05", "0.2", "0.8", "1", "5", "10", "16", "99", "9999", "65535", "1000000000"];
const WORDS = ["word", "off", "web.test", "2h", "2026-01-01T00:00:00Z", "@someone"];
const STAGE_MODELS = ["orchestrator", "researcher", "landscape", "critic-1", "critic-2"].map(
  (stage) => `${stage}=opus`,
);

function takes(parameter: Option | Argument, text: string): boolean {
  try {
    parameter.parseArg?.(text, parameter.defaultValue);
    return true;
  } catch {
    return false;
  }
}

/** Values to try. Of the numbers, only the lowest and the highest that it takes are kept. */
function sampleValues(parameter: Option | Argument): string[] {
  if (parameter.argChoices) return parameter.argChoices;
  if (!parameter.parseArg) return ["word"];
  const taken = (texts: string[]) => texts.filter((text) => takes(parameter, text));
  if (takes(parameter, "word")) return ["word"];
  const numbers = taken(NUMBERS);
  const values = [...new Set([...numbers.slice(0, 1), ...numbers.slice(-1), ...taken([...WORDS, ...STAGE_MODELS])])];
  if (values.length === 0) throw new Error(`No sample value fits "${parameter.name()}". Add one.`);
  return values;
}

/** `--flag=value` is refused by a flag that stops taking a value, where `--flag value` might pass as a positional. */
function flagForms(option: Option): string[] {
  const { long, short, required, optional } = option;
  const bare = required ? [] : [long, short];
  const values = required || optional ? sampleValues(option) : [];
  const valued = [...values.map((value) => `${long}=${value}`), short && values[0] && `${short} ${values[0]}`];
  return [...bare, ...valued].filter((form) => typeof form === "string");
}

function positionalForms(positionals: readonly Argument[]): string[][] {
  const [first, ...rest] = positionals;
  if (!first) return [[]];
  const given = sampleValues(first).flatMap((value) => positionalForms(rest).map((later) => [value, ...later]));
  return [...(first.required ? [] : [[]]), ...given, ...(first.variadic ? [["word", "word"]] : [])];
}

function candidateLines(command: Command, path: string[]): string[] {
  const start = [...path, ...command.options.filter(({ mandatory }) => mandatory).map((each) => flagForms(each)[0])];
  const positionals = positionalForms(command.registeredArguments);
  const fewest = positionals[0] ?? [];
  // A group of commands passes its flags on to its default command.
  const options = [command, ...command.commands].flatMap((each) => each.options);
  return [
    ...positionals.map((words) => [...start, ...words].join(" ")),
    ...options.flatMap(flagForms).map((flag) => [...start, ...fewest, flag].join(" ")),
    // `exec` passes on all that follows its first word, so its own flags count only before that.
    ...command.options
      .filter(({ long }) => long === "--box" && fewest.length > 0)
      .map(() => [...start, "--box=word", ...fewest].join(" ")),
    ...command.commands.flatMap((inner) => candidateLines(inner, [...path, inner.name()])),
  ];
}

export async function recordCommands(main: Main, extraLines: string[]): Promise<string[]> {
  // A command is defined only if its name is among the arguments.
  const names = (await dryRun(main, ["--help"])).program?.commands.map((each) => each.name()) ?? [];
  const commands = (await dryRun(main, ["--help", ...names])).program?.commands ?? [];
  const lines = new Set([...commands.flatMap((each) => candidateLines(each, [each.name()])), ...extraLines]);
  const accepted = [];
  for (const line of lines) if (!(await dryRun(main, line.split(" "))).refusal) accepted.push(line);
  return accepted;
}
