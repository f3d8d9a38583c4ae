import { Command, CommanderError } from "commander";
import { codeOf, Failure, messageOf } from "../lib/failure.ts";
import { plainText } from "../lib/plain-text.ts";

type Definition = () => Promise<{ define(command: Command): void }>;

// A command's code is loaded only when it is called.
const COMMANDS: [name: string, summary: string, load: Definition][] = [
  ["status", "show this box's walls, and whether its network works", () => import("../box/inside/status.ts")],
  ["why", "say whether this box may reach a host, and by which rule", () => import("../network/inside/why.ts")],
  ["service", "keep a program running across sessions and restarts", () => import("../services/inside/service.ts")],
  ["snapshots", "list this box's snapshots, or copy files out of one", () => import("../backups/inside/snapshots.ts")],
  ["memory", "read or add to what you remember between sessions", () => import("../harness/inside/memory.ts")],
  ["frame", "add the rules against slop to a project, or check them", () => import("../harness/frame/command.ts")],
  ["propose", "ask the owner to change the walls", () => import("../proposals/inside/propose.ts")],
  ["ask", "put a question to the owner", () => import("../inbox/inside/ask.ts")],
  ["done", "tell the owner that the task is finished", () => import("../inbox/inside/done.ts")],
];

/** `walledbox` as the agent has it. Nothing in the box can change a wall. */
export async function main(args: string[]): Promise<void> {
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  const program = new Command("walledbox")
    .description("You are inside a walled box. The other commands are the owner's, on the owner's machine.")
    .configureOutput({ outputError: (text, write) => write(plainText(text)) })
    .enablePositionalOptions()
    .showHelpAfterError()
    .exitOverride();
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    if (args.includes(name)) (await load()).define(command);
  }
  try {
    if (args.length === 0) program.outputHelp();
    else await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      const { message, output, next, exitCode } = error instanceof Failure ? error : new Failure(messageOf(error));
      console.error(plainText([`walledbox: ${message}`, output, next && `Next: ${next}`].filter(Boolean).join("\n")));
      process.exitCode = exitCode;
    }
  }
}
