import { Failure } from "../lib/failure.ts";
import { plainText } from "../lib/plain-text.ts";

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Whether the owner agrees. `--yes` agrees; with no terminal nothing is asked, and the answer is no. */
export async function agrees(question: string, yes: boolean | undefined): Promise<boolean> {
  if (yes || !canAsk()) return yes ?? false;
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message: plainText(question), initialValue: false, output: process.stderr })) === true;
}

/** As `agrees`, but throws `refusal` unless the owner does. */
export async function requireAgreement(question: string, yes: boolean | undefined, refusal: string): Promise<void> {
  if (await agrees(question, yes)) return;
  throw new Failure(refusal, { next: canAsk() ? undefined : "To confirm without a terminal, add --yes." });
}

/** What the owner types, or undefined if they cancel. */
export async function answerTo(question: string): Promise<string | undefined> {
  const { text } = await import("@clack/prompts");
  const answer = await text({ message: plainText(question), output: process.stderr });
  return typeof answer === "string" ? answer : undefined;
}
