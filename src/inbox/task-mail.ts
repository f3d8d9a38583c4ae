// What mail from a task's session does to the task, and what the gate is told of the session.
import { shortened } from "../lib/plain-text.ts";
import { budgetLeftUsd, isActive, openQuestions, type Task, type TaskMessage, unreadMessages } from "../tasks/task.ts";
import { parked, withMessage } from "../tasks/transitions.ts";
import { MAX_TASK_QUESTIONS, MAX_WAITING_MAIL, type TaskSessionMessage, type TaskSessionNotice } from "./mail.ts";

type TaskMail = { id: string; timeMs: number; letter: TaskSessionMessage };

/**
 * Whether the session still speaks for the task. What it sent while it ran may arrive after its end, such as when the
 * warden was down, and counts until a check or another session has followed it.
 */
function isCurrent(task: Task, { timeMs, letter }: TaskMail): boolean {
  const last = task.sessions.at(-1);
  if (last?.id !== letter.session || !(isActive(task.state) || task.state === "queued")) return false;
  if (!last.endedAt) return true;
  return timeMs <= Date.parse(last.endedAt) && (task.verification?.time ?? "") < last.startedAt;
}

function applied(task: Task, mail: TaskMail, now: Date): Task {
  const { kind, text, session } = mail.letter;
  if (!task.sessions.some(({ id, isCritic }) => id === session && !isCritic)) return task;
  if (kind === "note") return withMessage(task, "note", text, now);
  if (!isCurrent(task, mail)) return task;
  if (kind === "done") return { ...task, claim: text };
  const open = openQuestions(task);
  // Each session starts afresh, and may well ask what the one before did.
  const same = open.find((question) => question.text === text);
  if (kind === "block") {
    const messages = task.messages.map((each) => (each === same ? { ...each, isCleared: true } : each));
    return parked({ ...task, messages }, text, now);
  }
  return same || open.length >= MAX_TASK_QUESTIONS ? task : withMessage(task, "question", text, now);
}

/** The id of the mail is stored in the same write as its effect, so it counts once whenever the warden ends. */
export function withTaskMail(task: Task, mail: TaskMail, now: Date): Task {
  const { storedMail = [] } = task;
  if (storedMail.includes(mail.id)) return task;
  return { ...applied(task, mail, now), storedMail: [...storedMail, mail.id].slice(-MAX_WAITING_MAIL) };
}

/** A claim that the agent made before it read the message does not stand. */
export const withRead = (task: Task, message: number): Task =>
  message > task.toldUpTo ? { ...task, toldUpTo: message, claim: undefined } : task;

/** The WALLEDBOX_TASK of its sessions. */
export const nameInBox = ({ id, source }: Pick<Task, "id" | "source">) =>
  source.type === "run" ? source.loopTask : id;

/** A hook may add 10,000 characters in all. The next session's prompt has the whole of a longer message. */
const MAX_OFFERED_LENGTH = 8000;
/** The rest follow as these are read. */
const MAX_OFFERED = 20;

function describeMessage({ messages }: Task, { text, answers }: TaskMessage): string {
  const question = messages.find(({ id }) => id === answers)?.text.replace(/\s+/g, " ");
  const about = question ? `, in answer to your question "${shortened(question, 300)}"` : "";
  return `A message from the owner${about}:\n${shortened(text, MAX_OFFERED_LENGTH)}`;
}

export function sessionNotices(task: Task): TaskSessionNotice[] {
  const leftUsd = budgetLeftUsd(task);
  // A session that is being ended would take a message and never act on it.
  // The loop hands over the messages for the task of `run`.
  const unread = task.state === "running" && task.source.type !== "run" ? unreadMessages(task) : [];
  return task.sessions
    .filter(({ endedAt }) => !endedAt)
    .map(({ id, costUsd, briefedUpTo = 0 }) => ({
      task: nameInBox(task),
      session: id,
      allowanceUsd: leftUsd === undefined ? undefined : leftUsd + costUsd,
      messages: unread
        .filter((message) => message.id > briefedUpTo)
        .slice(0, MAX_OFFERED)
        .map((message) => ({ id: message.id, text: describeMessage(task, message) })),
      openQuestions: openQuestions(task).length,
    }));
}
