// Where the owner's words go, and what they do to a task.

import { usageFailure } from "../lib/failure.ts";
import { isRunUnfinished, type LoopState } from "../sessions/loop-state.ts";
import { spentLimit } from "../tasks/reached-limit.ts";
import { isFinished, openQuestions, type Task } from "../tasks/task.ts";
import type { TaskRow } from "../tasks/task-list.ts";
import { revised, withMessage } from "../tasks/transitions.ts";
import { MAX_MAIL_LENGTH } from "./mail.ts";
import type { Told } from "./protocol.ts";

/** The tasks that a `tell` which names none could be meant for. If there is none, it is for the loop. */
export function possibleRecipients(loop: LoopState, rows: TaskRow[]): TaskRow[] {
  if (isRunUnfinished(loop) || loop.running?.kind === "once") return [];
  const isLoops = ({ source }: TaskRow) => source.type === "run" && source.loopTask === loop.task?.id;
  const open = rows.filter(
    ({ state, source }) => !isFinished(state) && state !== "scheduled" && source.type !== "wave",
  );
  const underWay = open.filter(({ state }) => state !== "review");
  // A message after `walledbox done` opens the task of `run` again, so that task is as likely as any.
  if (underWay.length > 0) return [...underWay, ...open.filter((row) => isLoops(row) && row.state === "review")];
  return loop.task ? [] : open.filter(({ source }) => source.type !== "run");
}

/** Whether the owner's words call for a session that the task would not otherwise have had. */
export const needsSession = (before: Task, told: Task) => told.state !== before.state || told.claim !== undefined;

export function withTold(task: Task, { text, answers }: Told, now: Date): Task {
  const open = openQuestions(task);
  const question = answers === undefined ? undefined : open.find(({ number }) => number === answers);
  if (answers !== undefined && !question)
    throw usageFailure(`No question ${answers} of ${task.id} is open.`, "See the questions with `walledbox inbox`.");
  const blocking = task.state === "waiting" ? open.at(-1) : undefined;
  // The answer to an earlier question is not the one that it is waiting for.
  const told =
    blocking && question && question !== blocking ? withMessage(task, "answer", text, now) : revised(task, text, now);
  const spent = needsSession(task, told) && spentLimit(told, now);
  if (spent)
    throw usageFailure(
      `${task.id} would stop at once, because ${spent.text}. Nothing was sent.`,
      `Use \`walledbox task revise ${task.id} "TEXT"\` with a new --${spent.flag}, or with --no-${spent.flag}.`,
    );
  const answered = question ?? blocking;
  const fields = answered ? { type: "answer" as const, answers: answered.id } : { answers: 0 };
  return {
    ...told,
    messages: told.messages.map((each) => (each === told.messages.at(-1) ? { ...each, ...fields } : each)),
  };
}

export function withClearedQuestions(task: Task, upTo: number): Task {
  const cleared = openQuestions(task).filter(({ number = Infinity }) => number <= upTo);
  return {
    ...task,
    messages: task.messages.map((each) => (cleared.includes(each) ? { ...each, isCleared: true } : each)),
  };
}

/** Trimmed. It throws if the message is empty or too long. */
export function checkMessage(typed: string): string {
  const text = typed.trim();
  if (text === "") throw usageFailure("The message is empty.");
  if (text.length <= MAX_MAIL_LENGTH) return text;
  const next = "Put it in a file in the box, and name that file.";
  throw usageFailure(`The message is longer than ${MAX_MAIL_LENGTH} characters.`, next);
}
