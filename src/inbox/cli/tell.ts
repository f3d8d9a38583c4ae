import { type Command, InvalidArgumentError } from "commander";
import { commandFor, type OpenBox, openRunningBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { readLoopState } from "../../journal/cli/read-journal.ts";
import { usageFailure } from "../../lib/failure.ts";
import { quotedLine, someNames } from "../../lib/plain-text.ts";
import { changeLoop } from "../../sessions/cli/ask-loop.ts";
import { describeLoop, loopJson } from "../../sessions/describe-loop.ts";
import type { LoopState } from "../../sessions/loop-state.ts";
import { callQueue, noteWarnings } from "../../tasks/cli/ask-queue.ts";
import { taskId } from "../../tasks/cli/flags.ts";
import { readTaskList } from "../../tasks/cli/read-tasks.ts";
import { isActive, type TaskState } from "../../tasks/task.ts";
import type { TaskRow } from "../../tasks/task-list.ts";
import { checkMessage, possibleRecipients } from "../owner-words.ts";
import { TELL_TASK } from "../protocol.ts";
import { listTaskQuestions } from "../task-questions.ts";

type Recipient = { answer?: number; task?: string };

/** The task that the message is for, or undefined if it is for the loop. */
async function findRecipient({ engine, box }: OpenBox, answer: number | undefined): Promise<string | undefined> {
  const [loop, { tasks }] = await Promise.all([readLoopState(engine, box.name), readTaskList(engine, box.name)]);
  if (answer !== undefined) return listTaskQuestions(tasks).find(({ id }) => id === answer)?.task;
  const rows = possibleRecipients(loop, tasks).toSorted(
    (a, b) => Number(isActive(b.state)) - Number(isActive(a.state)),
  );
  if (rows.length <= 1) return rows[0]?.id;
  const names = rows.map(({ id, state }) => `${id} (${state})`);
  throw usageFailure(
    `The message was not sent, because it could be for any of these tasks: ${someNames(names, names.length, 5)}.`,
    `Name one, as in ${commandFor(box.name, `tell --task ${rows[0]?.id} "TEXT"`)}.`,
  );
}

function whatHappens({ id, title, state }: TaskRow, before: TaskState): string {
  const task = `${id} ${quotedLine(title, 60)}`;
  if (state === "waiting")
    return `${task} is still waiting for the answer to another question, and gets both together.`;
  if (before === "waiting") return `${task} is queued again, with your answer.`;
  if (before === "review") return `${task} was in review, and is queued again with your message.`;
  if (state === "running") return `${task} gets the message after its next tool call.`;
  return `${task} gets the message in its next session${state === "verifying" ? ", which follows its check" : ""}.`;
}

function whenLoopGetsIt(state: LoopState): string {
  const kind = state.running?.kind;
  if (kind === "work" || kind === "once") return "The agent gets the message after its next tool call.";
  if (state.queue) return "The next session of `walledbox run` gets the message. No task of the queue does.";
  return `The next session gets the message. The agent's status: ${describeLoop(state)}.`;
}

/** `outcome` says when the agent gets it. `changed` is there if it went to a task. */
export async function sendMessage(opened: OpenBox, text: string, { task: named, answer: answers }: Recipient) {
  const task = named ?? (await findRecipient(opened, answers));
  if (!task) {
    const loop = await changeLoop(opened, { type: "tell", text, answers });
    return { outcome: whenLoopGetsIt(loop), loop, changed: undefined };
  }
  const loop = await readLoopState(opened.engine, opened.box.name);
  const changed = await callQueue(opened, TELL_TASK, { task, text, answers });
  return { outcome: changed.tasks.map((row) => whatHappens(row, changed.before)).join(" "), loop, changed };
}

async function tell(words: string[], options: BoxOptions & Recipient): Promise<void> {
  const text = checkMessage(words.join(" "));
  const opened = await openRunningBox(options, ["warden"]);
  const { outcome, loop, changed } = await sendMessage(opened, text, options);
  if (options.json) sayJson({ loop: loopJson(loop), task: changed?.tasks[0], warnings: changed?.warnings });
  else say(outcome);
  if (changed) noteWarnings(opened.box.name, changed);
}

function questionNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a number that `walledbox inbox` shows.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .argument("<text...>", "the message")
    .option("--task <id>", "the task that it is for", taskId)
    .option("--answer <number>", "the question in the inbox that this answers", questionNumber)
    .action(tell);
}
