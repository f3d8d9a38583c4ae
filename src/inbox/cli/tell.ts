import { type Command, InvalidArgumentError } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { usageFailure } from "../../lib/failure.ts";
import { askLoop } from "../../sessions/cli/ask-loop.ts";
import { describeLoop, loopJson } from "../../sessions/cli/describe-loop.ts";
import { MAX_MAIL_LENGTH } from "../mail.ts";

async function tell(words: string[], options: BoxOptions & { answer?: number }): Promise<void> {
  const text = words.join(" ").trim();
  if (text === "") throw usageFailure("The message is empty.");
  if (text.length > MAX_MAIL_LENGTH) {
    const next = "Put it in a file in the box, and name that file.";
    throw usageFailure(`The message is longer than ${MAX_MAIL_LENGTH} characters.`, next);
  }
  const { state } = await askLoop(options, { type: "tell", text, answers: options.answer });
  if (options.json) return sayJson({ loop: loopJson(state) });
  const kind = state.running?.kind;
  if (kind === "work" || kind === "once") say("The agent gets the message after its next tool call.");
  else say(`The next session gets the message. The agent's status: ${describeLoop(state)}.`);
}

function questionNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a number that `walledbox inbox` shows.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .argument("<text...>", "the message")
    .option("--answer <number>", "the question in the inbox that this answers", questionNumber)
    .action(tell);
}
