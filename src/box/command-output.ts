import { Failure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";

export type Output = {
  stdout: string;
  stderr: string;
  /** The start of `stdout` was dropped. Whoever parses it must not take the rest for the whole. */
  isCut: boolean;
};

export const MAX_STDOUT_MIB = 8;

export type CommandResult = Output & { code: number };

export type CommandOptions = {
  input?: string;
  /** As a user who can change nothing of the project's. */
  asGuest?: boolean;
  /** For a command of the project's own, which must find the tools that the agent finds. */
  inProject?: boolean;
  withinSeconds?: number;
};

/** For a command that copies or sends a whole repository. */
export const SLOW = { withinSeconds: 1800 };

/** The command that runs a script, which stops at its first error. */
export function bash(script: string, ...args: string[]): string[] {
  return ["bash", "-eo", "pipefail", "-c", script, "walledbox", ...args];
}

/** The box ran a command, and the command said no. Trying again would change nothing. */
export class CommandFailure extends Failure {}

/** The whole output of a command that succeeded. Otherwise throws. */
export function requireOutput(what: string, { code, stdout, stderr, isCut }: CommandResult): string {
  if (code !== 0)
    throw new CommandFailure(`Could not ${what} (exit ${code}).`, { output: shortened(stderr || stdout, 2000) });
  if (isCut) throw new CommandFailure(`Could not ${what}: the answer is longer than ${MAX_STDOUT_MIB} MiB.`);
  return stdout;
}

export function outputTail({ stdout, stderr }: CommandResult, length = 3000): string {
  return `${stdout}${stderr}`.trim().slice(-length);
}
