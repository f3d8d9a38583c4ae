// Next steps for what people type before they know the commands.
import { CommanderError } from "commander";
import { type Failure, usageFailure } from "../lib/failure.ts";
import { note } from "./output.ts";

const CREATE = "To create a box for this folder, run `walledbox` in a terminal, or `walledbox start --repo .`.";
const REVIEW = "`walledbox report` lists what waits for you, and `walledbox diff t1` shows a task's change.";
const TASK_COMMANDS = ["add", "accept", "reject", "revise", "answer", "cancel", "retry"];

const MEANT = new Map([
  ...["init", "create", "new", "up"].map((word) => [word, CREATE] as const),
  ...TASK_COMMANDS.map((word) => [word, `Run \`walledbox task ${word}\`.`] as const),
  ["review", REVIEW],
  ["merge", "`walledbox pull t1` fetches a task's branch, and prints the `git merge` command for it."],
]);

/** For a word that other tools have as a command. A guess from its spelling would lead elsewhere. */
export function explainUnknownCommand(word = ""): Failure | undefined {
  const next = MEANT.get(word);
  return next ? usageFailure(`There is no command "${word}".`, next) : undefined;
}

/** Adds a next step to what commander has printed, and throws the error again. */
export function adviseOnUsage(error: unknown): never {
  if (error instanceof CommanderError && error.code === "commander.excessArguments")
    note("Next: If you meant one text, put it in quotes. --help shows what the command takes.");
  throw error;
}
