// What a long command says when Ctrl-C or the engine's end cuts it short. docs/recovery.md has the same in a table.

import { Interrupted, wasInterrupted } from "../../cli/interruption.ts";
import type { Engine } from "../../engine/client.ts";
import { errorCode, errorMessage, Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { hasEngineStopped } from "../control/engine-stopped.ts";
import { WardenGone } from "../control/warden-client.ts";

/** Ctrl-C ended only the waiting. */
export class GoesOn extends Interrupted {}

export type Aftermath = {
  engine: Engine;
  box: string;
  /** The state that the box is left in, unless the work `GoesOn`. */
  left: string | (() => string);
  /** The command that leads to what was asked for. By default it is the one that was typed. */
  again?: string[] | (() => string[]);
  /** What that command does about work that `GoesOn`, if it does not join it. */
  inOrderTo?: string;
};

/** A command line that means the same box from any folder, in backquotes. */
function commandLineFor(box: string, words: string[]): string {
  const isNamed = words.some((word) => /^--box(=|$)/.test(word));
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const all = isNamed ? words : words.toSpliced(end, 0, "--box", box);
  return `\`walledbox ${all.map(shellWord).join(" ")}\``;
}

async function explain(error: unknown, aftermath: Aftermath): Promise<unknown> {
  const { engine, box, left, again, inOrderTo = "see it through" } = aftermath;
  const state = typeof left === "string" ? left : left();
  const command = commandLineFor(box, (typeof again === "function" ? again() : again) ?? process.argv.slice(2));
  if (error instanceof GoesOn) return new Interrupted(error.message, { next: `Run ${command} to ${inOrderTo}.` });
  if (wasInterrupted()) return new Interrupted(state, { next: `Run ${command}.` });
  if (await hasEngineStopped(engine))
    return new Failure(`The engine stopped answering. ${state}`, { next: `Once it is running, run ${command}.` });
  // The engine may be back already: with socket activation, a new connection just waits for it.
  if (error instanceof WardenGone)
    return new Failure(`${error.message} ${state}`, { output: error.output, next: `Run ${command}.` });
  if (!["ECONNRESET", "ECONNREFUSED", "EPIPE"].includes(errorCode(error) ?? "")) return error;
  return new Failure(`The connection to the engine broke (${errorMessage(error)}). ${state}`, {
    next: `Run ${command}.`,
  });
}

/** Runs `work`. If it is cut short, the error says what that left behind and which command finishes it. */
export async function explainIfCutShort<T>(aftermath: Aftermath, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw await explain(error, aftermath);
  }
}
