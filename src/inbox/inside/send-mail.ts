import { Failure, usageFailure } from "../../lib/failure.ts";
import { callGate, FROM_BOX } from "../../network/gate-client.ts";
import { type AgentMessage, MAX_MAIL_LENGTH, SEND_MAIL } from "../mail.ts";

/** Resolves once the gate has stored the message for the warden. */
export async function sendMail(message: AgentMessage): Promise<void> {
  if (message.text.trim() === "") throw usageFailure("The text is empty.");
  if (message.text.length > MAX_MAIL_LENGTH) {
    const next = "Put the rest in a file, and name it.";
    throw usageFailure(`The text is longer than ${MAX_MAIL_LENGTH} characters.`, next);
  }
  await callGate(FROM_BOX, SEND_MAIL, message).catch((error) => {
    if (error instanceof Failure) throw error;
    throw new Failure("The gate does not answer, so nothing was sent.", { next: "Try again in a few seconds." });
  });
}
