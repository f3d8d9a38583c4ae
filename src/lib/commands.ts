import { type Command, CommanderError } from "commander";
import { errorCode } from "./failure.ts";
import { plainText } from "./plain-text.ts";

/** The headings of `--help`, in order. */
const GROUPS = ["Get started", "Give work", "Review", "Inspect", "Recover", "Safety", "Advanced"] as const;

type Load = () => Promise<{ define(command: Command): void }>;

/** A feature's commands by name, or by "name|alias". A command's code is loaded only when it is called. */
export type Commands = Record<string, [group: (typeof GROUPS)[number], summary: string, load: Load]>;

const textOnlyCommands = new WeakSet<Command>();

/** Marks a command that has no JSON output. Every other command gets `--json`. */
export function textOnly(command: Command): Command {
  textOnlyCommands.add(command);
  return command;
}

function addJsonOption(command: Command): void {
  const subcommands = command.createHelp().visibleCommands(command);
  for (const each of subcommands) addJsonOption(each);
  // A command declares the option itself when it has more to say about it.
  const isDeclared = command.options.some(({ long }) => long === "--json");
  if (subcommands.length === 0 && !isDeclared && !textOnlyCommands.has(command)) command.option("--json", "print JSON");
}

/** Adds every feature's commands to `program`, and loads the code of those that `isWanted`. */
export async function addCommands(program: Command, features: Commands[], isWanted: (name: string) => boolean) {
  program
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(plainText(text)) })
    .exitOverride();
  const entries = features.flatMap((commands) => Object.entries(commands));
  entries.sort(([, [a]], [, [b]]) => GROUPS.indexOf(a) - GROUPS.indexOf(b));
  for (const [names, [group, summary, load]] of entries) {
    const [name = "", ...aliases] = names.split("|");
    const command = program.commandsGroup(`${group}:`).command(name).aliases(aliases).description(summary);
    if (![name, ...aliases].some(isWanted)) continue;
    (await load()).define(command);
    addJsonOption(command);
  }
  return program
    .helpCommand("help [command]", "show help for a command")
    .configureHelp({ subcommandTerm: (command) => [command.name(), ...command.aliases()].join(", ") });
}

/** Runs a program and sets its exit code. `report` prints an error and returns the exit code for it. */
export async function runCommandLine(run: () => unknown, report: (error: unknown) => number): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error.
  process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? 0 : 1));
  try {
    await run();
  } catch (error) {
    process.exitCode = error instanceof CommanderError ? (error.exitCode === 0 ? 0 : 2) : report(error);
  }
}
