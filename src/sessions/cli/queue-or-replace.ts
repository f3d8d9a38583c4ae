import { canAsk } from "../../cli/ask.ts";
import { INTERRUPTED_EXIT_CODE } from "../../cli/interruption.ts";
import { note } from "../../cli/output.ts";
import { plainLine, quotedLine } from "../../lib/plain-text.ts";
import type { LoopState } from "../loop-state.ts";

/** The text of the task of `run` that a new one would replace. */
const unfinishedText = (state: LoopState) => (state.task?.done ? undefined : state.task?.text);

/** A script is never asked, and replaces. Undefined if the owner cancels. */
export async function askQueueOrReplace(state: LoopState): Promise<"queue" | "replace" | undefined> {
  const old = unfinishedText(state);
  if (!canAsk() || (old === undefined && !state.queue)) return "replace";
  const { select } = await import("@clack/prompts");
  const [message, instead] =
    old === undefined
      ? ["The queue has unfinished tasks.", "Run it first, in /workspace; the queue goes on afterwards"]
      : [`The agent has not finished ${quotedLine(old, 60)}.`, "Replace the old task, which can be retried later"];
  const answer = await select({
    message: plainLine(`${message} What about the new task?`),
    options: [
      { value: "queue", label: "Queue it, on a branch of its own" },
      { value: "replace", label: instead },
    ],
    output: process.stderr,
  });
  if (answer === "queue" || answer === "replace") return answer;
  note("The task was not given.");
  process.exitCode = INTERRUPTED_EXIT_CODE;
  return undefined;
}
