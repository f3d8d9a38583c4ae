import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { sendMail } from "./send-mail.ts";

async function ask(words: string[]): Promise<void> {
  await sendMail({ type: "ask", text: words.join(" ") });
  console.log("The question is in the owner's inbox. Continue with other work; the answer will arrive as a message.");
}

export function define(command: Command): void {
  textOnly(command)
    .argument("<question...>", "the question, with everything that the owner needs to answer it")
    .action(ask);
}
