import type { Command } from "commander";
import { PATHS } from "../../box/paths.ts";
import { textOnly } from "../../lib/commands.ts";
import { worktreeFolder } from "../../tasks/task.ts";
import { MAX_MAIL_LENGTH } from "../mail.ts";
import { isQueuedTask, TASK_VARIABLE } from "../paths.ts";
import { ownTask } from "./own-task.ts";
import { sendMail } from "./send-mail.ts";
import { describeUncommitted } from "./uncommitted.ts";

async function done(words: string[]): Promise<void> {
  const task = process.env[TASK_VARIABLE];
  const uncommitted = await describeUncommitted(isQueuedTask(task) ? worktreeFolder(task) : PATHS.workspace);
  if (uncommitted) console.log(`${uncommitted} Commit what belongs to the task before you end your turn.`);
  if (task === "") return console.log("This is a single session, and no other will follow it. Just end your turn.");
  const summary = words.join(" ").trim() || "The agent gave no summary.";
  const own = ownTask();
  if (own && isQueuedTask(task)) {
    await sendMail({ type: "task", kind: "done", text: summary, ...own });
    return console.log(
      "End your turn. Whatever is still uncommitted is then committed, and the branch goes to the owner if its check passes.",
    );
  }
  const whole = uncommitted ? `${summary}\n\nWhen the agent reported this: ${uncommitted}` : summary;
  const text = whole.length <= MAX_MAIL_LENGTH ? whole : summary;
  await sendMail({ type: "done", text, task });
  console.log("The owner will be told. No further session starts until there is a new task or message.");
}

export function define(command: Command): void {
  textOnly(command).argument("[summary...]", "what was done, for the owner").action(done);
}
