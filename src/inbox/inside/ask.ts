import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { sendMail } from "./send-mail.ts";

export function define(command: Command): void {
  textOnly(command)
    .argument("<question...>", "all that the owner needs in order to answer")
    .action(async (words: string[]) => {
      await sendMail({ type: "ask", text: words.join(" ") });
      console.log("The question is in the owner's inbox. Go on with other work: an answer comes as a message.");
    });
}
