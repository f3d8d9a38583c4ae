import { Command, CommanderError } from "commander";
import { codeOf, messageOf } from "../messages/failure.ts";
import { plainText } from "../messages/plain-text.ts";
import { defineStatus } from "./status.ts";
import { defineWhy } from "./why.ts";

/** `walledbox` as the agent has it. It only reports: nothing in the box can change a wall. */
export async function main(args: string[]): Promise<void> {
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  const program = new Command("walledbox")
    .description("You are inside a walled box. The other commands are the owner's, on the owner's machine.")
    .configureOutput({ outputError: (text, write) => write(plainText(text)) })
    .showHelpAfterError()
    .exitOverride();
  defineStatus(program.command("status"));
  defineWhy(program.command("why"));
  try {
    if (args.length === 0) program.outputHelp();
    else await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      console.error(`walledbox: ${plainText(messageOf(error))}`);
      process.exitCode = 1;
    }
  }
}
