import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { TASK_VARIABLE } from "../paths.ts";
import { sendMail } from "./send-mail.ts";

async function done(words: string[]): Promise<void> {
  const task = process.env[TASK_VARIABLE];
  if (task === "") return console.log("This is a single session, and no other will follow it. Just end your turn.");
  await sendMail({ type: "done", text: words.join(" ").trim() || "The agent gave no summary.", task });
  console.log("The owner will be told. No further session starts until there is a new task or message.");
}

export function define(command: Command): void {
  textOnly(command).argument("[summary...]", "what was done, for the owner").action(done);
}
