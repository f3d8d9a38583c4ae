import { Failure } from "../lib/failure.ts";
import { note } from "./output.ts";

export const INTERRUPTED_EXIT_CODE = 130;
const EXPLAIN_WAIT_AFTER_MS = 1500;

/** What Ctrl-C left behind, and how to go on from there. */
export class Interrupted extends Failure {}

let controller: AbortController | undefined;

/** From the first call on, Ctrl-C aborts this signal so that work can wind down. A second Ctrl-C exits at once. */
export function interruption(): AbortSignal {
  if (controller) return controller.signal;
  const created = new AbortController();
  controller = created;
  const explainWait = () => note("Finishing the work that is under way. Press Ctrl-C again to leave at once.");
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => {
      // A terminal has echoed ^C, which the next line would otherwise follow.
      if (process.stderr.isTTY) process.stderr.write("\r");
      if (created.signal.aborted) exitInterrupted();
      setTimeout(explainWait, EXPLAIN_WAIT_AFTER_MS).unref();
      created.abort();
    });
  }
  return created.signal;
}

export function wasInterrupted(): boolean {
  return controller?.signal.aborted ?? false;
}

/** Ends the program after Ctrl-C. `error` is what the interrupted work threw. */
export function exitInterrupted(error?: unknown): never {
  if (error instanceof Interrupted) note(`Interrupted. ${error.message}\nNext: ${error.next}`);
  else note("Interrupted. Run the command again to continue from where it stopped.");
  process.exit(INTERRUPTED_EXIT_CODE);
}
