// What the warden writes on GitHub. The agent's words stay text: they mention nobody and close nothing.

import { fenced, inline } from "../../lib/markdown.ts";
import { counted, plainLine, shortened } from "../../lib/plain-text.ts";
import { describeAgent, describeCritique } from "../describe.ts";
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

const describeCost = (task: Task) => `$${taskCostUsd(task).toFixed(2)}, in ${counted(task.sessions.length, "session")}`;

export function pullTitle(task: Task): string {
  const by = task.comparison ? ` (${unlinked(shortened(describeAgent(task), 60))})` : "";
  return `${shortened(unlinked(plainLine(task.title)), 250 - by.length) || task.id}${by}`;
}

function criticSection(task: Task): string | undefined {
  const { critique } = task.verification ?? {};
  if (!critique) return undefined;
  const verdict = `${unlinked(inline(describeCritique(task) ?? ""))}.`;
  // Why there is no verdict is about the owner's own set-up.
  return paragraphs(
    "## The critic (model-labelled)",
    verdict,
    critique.verdict !== "unavailable" && quoted(critique.text),
  );
}

export function pullBody(task: Task): string {
  const review = task.verification?.review;
  return paragraphs(
    "number" in task.source && `Closes #${task.source.number}`,
    task.comparison &&
      "Several agents tried this task, and each attempt has its own pull request. Merge only one, and the others are closed.",
    task.claim && `## The agent's summary\n\n${quoted(task.claim)}`,
    `## Check\n\n${checkSection(task)}`,
    review && `## The critic's approval (model-labelled)\n\n${quoted(review)}`,
    criticSection(task),
    `## Cost\n\n${describeCost(task)}.`,
  );
}

export function updateComment(task: Task, isNewCommit: boolean): string {
  return paragraphs(
    isNewCommit ? `Updated to ${task.verification?.commit}.` : "The agent has finished again, with no new commit.",
    task.claim && quoted(task.claim),
    checkSection(task),
    criticSection(task),
    `The task has cost ${describeCost(task)}.`,
  );
}

/** For a task that is waiting, has failed, or is in review with nothing to deliver. */
export function newsComment(task: Task): string {
  const { id, state, question = "", ending, claim = "" } = task;
  if (state === "waiting") return paragraphs("The agent has a question. Reply here to answer it.", quoted(question));
  if (state === "review") {
    return paragraphs("The agent finished with no change to deliver. Reply here to send it back.", quoted(claim));
  }
  const next = `Its work is kept, and it has cost ${describeCost(task)}. \`walledbox task retry ${id}\` goes on with it.`;
  return paragraphs("The task failed.", quoted(ending?.text ?? ""), next);
}

export const closingComment = ({ state, id, ending }: Task) =>
  `${ending?.reason === "not-chosen" ? "Another attempt at this task was accepted" : `The task was ${state}`}, so this is closed. Its branch is kept, and \`walledbox task retry ${id}\` goes on with it.`;
