import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { usageFailure } from "../../lib/failure.ts";
import { ownTask } from "./own-task.ts";
import { sendMail } from "./send-mail.ts";

async function note(words: string[]): Promise<void> {
  const own = ownTask();
  if (!own) {
    const next = "To record something for all later work, use `walledbox memory`.";
    throw usageFailure("This is not a session of a task, so no later session would get the note.", next);
  }
  await sendMail({ type: "task", kind: "note", text: words.join(" "), ...own });
  console.log("This task's later sessions will be given the note.");
}

export function define(command: Command): void {
  textOnly(command).argument("<text...>", "what a later session of this task needs to know").action(note);
}
