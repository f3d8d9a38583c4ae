import { canAsk } from "../../cli/ask.ts";
import { INTERRUPTED_EXIT_CODE } from "../../cli/interruption.ts";
import { decodeText } from "../../lib/decode-text.ts";
import { usageFailure } from "../../lib/failure.ts";

const MAX_LENGTH = 4096;

/** From a prompt that does not show it, or else from standard input. Never from an argument, which others can see. */
export async function readHidden(what: string): Promise<string> {
  if (canAsk()) {
    const { password } = await import("@clack/prompts");
    const typed = await password({ message: `Paste the ${what}`, output: process.stderr });
    if (typeof typed === "symbol") process.exit(INTERRUPTED_EXIT_CODE);
    return typed ?? "";
  }
  if (process.stdin.isTTY) {
    const next = "Do not redirect standard error, or pipe it in.";
    throw usageFailure(`The ${what} cannot be read with a hidden prompt here.`, next);
  }
  let piped = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    piped = Buffer.concat([piped, chunk]);
    if (piped.length > 4 * MAX_LENGTH) break;
  }
  return decodeText(piped);
}

/** One word, without the spaces and quotes that come with copying it. */
export async function readSecret(what: string): Promise<string> {
  const secret = (await readHidden(what)).trim().replace(/^(["'])(.*)\1$/, "$2");
  if (secret === "")
    throw usageFailure(`No ${what} was given.`, "Paste it at the prompt, or pipe it to standard input.");
  if (/^[!-~]+$/.test(secret) && secret.length <= MAX_LENGTH && !/^[A-Z_]+=./.test(secret)) return secret;
  throw usageFailure(`What was given is not one ${what}.`, "Give it by itself, with no name, space or second line.");
}
