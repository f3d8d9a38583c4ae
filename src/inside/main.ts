import { Command } from "commander";
import backups from "../backups/inside/commands.ts";
import box from "../box/inside/commands.ts";
import harness from "../harness/inside/commands.ts";
import inbox from "../inbox/inside/commands.ts";
import { addCommands, runCommandLine } from "../lib/commands.ts";
import { errorMessage, Failure } from "../lib/failure.ts";
import { plainText } from "../lib/plain-text.ts";
import network from "../network/inside/commands.ts";
import proposals from "../proposals/inside/commands.ts";
import services from "../services/inside/commands.ts";

const FEATURES = [inbox, box, network, services, backups, harness, proposals];

async function run(args: string[]): Promise<unknown> {
  const program = new Command("walledbox")
    .description("You are inside a walled box. All other commands are for the owner, on the owner's machine.")
    .showHelpAfterError();
  await addCommands(program, FEATURES, (name) => args.includes(name));
  return args.length === 0 ? program.outputHelp() : program.parseAsync(args, { from: "user" });
}

function report(error: unknown): number {
  const { message, output, next, exitCode } = error instanceof Failure ? error : new Failure(errorMessage(error));
  console.error(plainText([`walledbox: ${message}`, output, next && `Next: ${next}`].filter(Boolean).join("\n")));
  return exitCode;
}

/** `walledbox` as the agent has it. Nothing in the box can change a wall. */
export const main = (args: string[]) => runCommandLine(() => run(args), report);
