import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { textOnly } from "../../lib/commands.ts";
import { errorMessage } from "../../lib/failure.ts";
import { isQueuedTask } from "../paths.ts";
import { ownTask } from "./own-task.ts";
import { sendMail } from "./send-mail.ts";

/** The warden ends the session within seconds. If it is down, the gate's refusal of the next request does. */
const ENDED_WITHIN_MS = 90_000;
const IN_INBOX = "The question is in the owner's inbox.";

/** Whether the gate took it. An older gate or warden knows only the task of `run`, and cannot park that. */
function park(text: string, own: { task: string; session: string }): Promise<boolean> {
  return sendMail({ type: "task", kind: "block", text, ...own }).then(
    () => true,
    (error) =>
      !isQueuedTask(own.task) && /older version|not one that the gate knows/.test(errorMessage(error))
        ? false
        : Promise.reject(error),
  );
}

async function ask(words: string[], { blocking }: { blocking?: boolean }): Promise<void> {
  const text = words.join(" ");
  const own = ownTask();
  if (own && blocking && (await park(text, own))) {
    console.log(`${IN_INBOX} This session ends now, and the task's next one will be given the answer.`);
    return sleep(ENDED_WITHIN_MS);
  }
  await sendMail(own && isQueuedTask(own.task) ? { type: "task", kind: "ask", text, ...own } : { type: "ask", text });
  if (!blocking) return console.log(`${IN_INBOX} Continue with other work; the answer will arrive as a message.`);
  const why = own ? "This box cannot park a task until it is upgraded" : "This is not a session of a task";
  console.log(`${IN_INBOX} ${why}, so nothing waits for the answer. If you cannot go on without it, say so and stop.`);
}

export function define(command: Command): void {
  textOnly(command)
    .argument("<question...>", "the question, with everything that the owner needs to answer it")
    .option("--blocking", "end this session, and start no other for the task until the owner answers")
    .action(ask);
}
