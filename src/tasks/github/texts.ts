// What the warden writes on GitHub. The agent's words stay text: they mention nobody and close nothing.
import { fenced, inline } from "../../audit/markdown.ts";
import { counted, plainLine, shortened } from "../../lib/plain-text.ts";
import { type Task, taskCostUsd } from "../task.ts";

const MAX_PROSE_LENGTH = 3000;
const MAX_OUTPUT_LENGTH = 3000;
const MAX_COMMAND_LENGTH = 1000;

/** A title or a code block can end up in the message of a squashed commit, where it would close issues. */
const unlinked = (text: string) => text.replace(/@(?=\w)|#(?=\d)|\bGH(?=-\d)|\/(issues|pull)(?=\/\d)/gi, "$&\u200b");

function quoted(text: string): string {
  const lines = shortened(text.trim(), MAX_PROSE_LENGTH).split("\n");
  return lines.map((line) => `> ${unlinked(inline(line)).replace(/\bwww(?=\.)/gi, "$&\u200b")}`).join("\n");
}

const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n\n");

function checkSection({ verification }: Task): string {
  if (verification?.result !== "passed") return "**Not checked.** This task has no check command.";
  const { commit, command = "", commandFrom, output } = verification;
  const guess = commandFrom === "guess" ? " The command was guessed from the repository." : "";
  const run = `$ ${shortened(command, MAX_COMMAND_LENGTH)}\n${output.slice(-MAX_OUTPUT_LENGTH)}`;
  return paragraphs(`**Passed.** walledbox ran it on a clean checkout of ${commit}.${guess}`, fenced(unlinked(run)));
}

const costOf = (task: Task) => `$${taskCostUsd(task).toFixed(2)}, in ${counted(task.sessions.length, "session")}`;

export const pullTitle = ({ title, id }: Task) => shortened(unlinked(plainLine(title)), 250) || id;

export function pullBody(task: Task): string {
  const review = task.verification?.review;
  return paragraphs(
    "number" in task.source && `Closes #${task.source.number}`,
    task.claim && `## The agent's summary\n\n${quoted(task.claim)}`,
    `## Check\n\n${checkSection(task)}`,
    review && `## The critic's approval (model-labelled)\n\n${quoted(review)}`,
    `## Cost\n\n${costOf(task)}.`,
  );
}

export function updateComment(task: Task, isNewCommit: boolean): string {
  return paragraphs(
    isNewCommit ? `Updated to ${task.verification?.commit}.` : "The agent has finished again, with no new commit.",
    task.claim && quoted(task.claim),
    checkSection(task),
    `The task has cost ${costOf(task)}.`,
  );
}

/** For a task that is waiting, has failed, or is in review with nothing to deliver. */
export function newsComment(task: Task): string {
  const { id, state, question = "", ending, claim = "" } = task;
  if (state === "waiting") return paragraphs("The agent has a question. Reply here to answer it.", quoted(question));
  if (state === "review") {
    return paragraphs("The agent finished with no change to deliver. Reply here to send it back.", quoted(claim));
  }
  const next = `Its work is kept, and it has cost ${costOf(task)}. \`walledbox task retry ${id}\` goes on with it.`;
  return paragraphs("The task failed.", quoted(ending?.text ?? ""), next);
}

export const closingComment = ({ state, id }: Task) =>
  `The task was ${state}, so this is closed. Its branch is kept, and \`walledbox task retry ${id}\` goes on with it.`;
