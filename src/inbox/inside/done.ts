import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { TASK_VARIABLE } from "../paths.ts";
import { sendMail } from "./send-mail.ts";

async function done(words: string[]): Promise<void> {
  const task = process.env[TASK_VARIABLE];
  if (task === "") return console.log("This session stands alone, so there is no loop to stop. Just end your turn.");
  await sendMail({ type: "done", text: words.join(" ").trim() || "The agent gave no summary.", task });
  console.log("The owner will be told. No session follows this one until there is something new.");
}

export function define(command: Command): void {
  textOnly(command).argument("[summary...]", "what was done, for the owner").action(done);
}
