import { Failure, usageFailure } from "../../lib/failure.ts";
import { type Letter, MAX_MAIL_LENGTH } from "../mail.ts";
import { MAIL_PATHS } from "../paths.ts";
import { postToGate } from "../post-to-gate.ts";

/** Resolves once the gate has stored the letter for the warden. */
export async function sendLetter(letter: Letter): Promise<void> {
  if (letter.text.trim() === "") throw usageFailure("The text is empty.");
  if (letter.text.length > MAX_MAIL_LENGTH) {
    throw usageFailure(
      `The text is longer than ${MAX_MAIL_LENGTH} characters.`,
      "Put the rest in a file, and name it.",
    );
  }
  const { error } = await postToGate(MAIL_PATHS.send, letter).catch(() => {
    throw new Failure("The gate does not answer, so nothing was sent.", { next: "Try again in a few seconds." });
  });
  if (error) throw new Failure(error);
}
