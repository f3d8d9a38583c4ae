// Runs a program's real parser on command lines, without running any command.
import { Command } from "commander";

/** The entry point of the owner's command line, or of the one inside a box. */
export type Main = (args: string[]) => Promise<void>;

/** Gives the program that parsed `args`, and why it refused them, if it did. */
export async function dryRun(main: Main, args: string[]): Promise<{ program?: Command; refusal?: string }> {
  const { action, parseAsync, configureOutput } = Command.prototype;
  const { exitCode } = process;
  let program: Command | undefined;
  let isReached = false;
  let output = "";
  const write = (text: string) => {
    output += text;
  };
  Command.prototype.action = function () {
    return action.call(this, () => {
      isReached = true;
    });
  };
  Command.prototype.configureOutput = function (this: Command) {
    return Reflect.apply(configureOutput, this, [{ writeOut: write, writeErr: write }]);
  };
  Command.prototype.parseAsync = function (...parameters) {
    program = this;
    return parseAsync.apply(this, parameters);
  };
  const listeners = process.stdout.listeners("error");
  try {
    await main(args);
    return { program, refusal: isReached ? undefined : output.split("\n")[0] || "No command was reached." };
  } finally {
    Object.assign(Command.prototype, { action, parseAsync, configureOutput });
    process.exitCode = exitCode;
    for (const listener of process.stdout.listeners("error")) {
      if (!listeners.includes(listener)) process.stdout.off("error", listener as () => void);
    }
  }
}
