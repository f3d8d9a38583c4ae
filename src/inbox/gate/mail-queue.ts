import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import type { Damage } from "../../lib/record.ts";
import { loadRecord, replaceRecord } from "../../lib/state-file.ts";
import { announceNews } from "../../network/gate-news.ts";
import {
  type AgentMessage,
  type ExchangeRequest,
  MAX_MAIL_LENGTH,
  MAX_OPEN_QUESTIONS,
  MAX_TASK_QUESTIONS,
  MAX_WAITING_MAIL,
  type Mail,
  mailRecord,
  type TaskSessionMessage,
  type TaskSessionNotice,
} from "../mail.ts";
import { MESSAGE_FLAG, sessionMessageFlag } from "../paths.ts";

type MailFolders = { ledger: string; boxSockets: string };

export type MailQueue = ReturnType<typeof openMailQueue>;

type Offered = ExchangeRequest["messages"];

const TOO_MANY = "Too many messages are waiting for the warden. Try again later.";

const asMail = (letter: Mail["letter"]): Mail => ({ id: randomUUID(), timeMs: Date.now(), letter });

function readMail(file: string): Mail[] {
  const notices: Mail[] = [];
  const onDamage = (damage: Damage) => notices.push(asMail({ type: "damaged", ...damage }));
  try {
    return loadRecord(mailRecord, file, onDamage)?.mail ?? notices;
  } catch (error) {
    // The network must not depend on the mail. A newer version's file is not overwritten, so sending fails.
    console.error(errorMessage(error));
    return [];
  }
}

/** The owner's oldest messages, as many as one run of the hook has room for. */
function firstFitting(offered: Offered): Offered {
  let length = 0;
  return offered.filter(({ text }, index) => {
    length += text.length;
    return index === 0 || length <= MAX_MAIL_LENGTH;
  });
}

/** The box's messages wait here, through restarts, until the warden has stored them. */
export function openMailQueue(folders: MailFolders) {
  const file = join(folders.ledger, "mail.json");
  let waiting = readMail(file);
  let loop: Omit<ExchangeRequest, "stored"> = { messages: [], openQuestions: 0, knowsTasks: true };
  let tasks: TaskSessionNotice[] = [];

  function keep(mail: Mail[]): void {
    replaceRecord(mailRecord, file, { mail });
    waiting = mail;
  }

  function add(messages: Mail["letter"][]): void {
    keep([...waiting, ...messages.map(asMail)]);
    announceNews();
  }

  const letters = () => waiting.map(({ letter }) => letter);

  /** Drops the messages that the warden has yet to hear were read, and flags the rest. */
  function offer(): void {
    const isRead = (id: number, task?: string) =>
      letters().some((letter) =>
        task === undefined
          ? letter.type === "read" && letter.message === id
          : letter.type === "task-read" && letter.task === task && letter.message >= id,
      );
    loop.messages = loop.messages.filter(({ id }) => !isRead(id));
    for (const each of tasks) each.messages = each.messages.filter(({ id }) => !isRead(id, each.task));
    const flags = [
      ...(loop.messages.length > 0 ? [MESSAGE_FLAG] : []),
      ...tasks.filter(({ messages }) => messages.length > 0).map(({ session }) => sessionMessageFlag(session)),
    ];
    for (const name of readdirSync(folders.boxSockets))
      if (name.startsWith(MESSAGE_FLAG) && !flags.includes(name))
        rmSync(join(folders.boxSockets, name), { force: true });
    for (const name of flags) writeFileSync(join(folders.boxSockets, name), "");
  }

  function whyRefusedForTask({ kind, task }: TaskSessionMessage): string | undefined {
    if (!loop.knowsTasks)
      return "The box's warden is an older version, which has no such thing. The owner can upgrade the box.";
    // One task's notes must leave room for what the others have to say.
    if (kind === "note" && waiting.length >= MAX_WAITING_MAIL / 2) return TOO_MANY;
    const asked = letters().filter((letter) => letter.type === "task" && letter.kind === "ask" && letter.task === task);
    const open = asked.length + (tasks.find((each) => each.task === task)?.openQuestions ?? 0);
    if (kind !== "ask" || open < MAX_TASK_QUESTIONS) return undefined;
    return `The owner has ${MAX_TASK_QUESTIONS} of this task's questions to answer already.`;
  }

  return {
    /** Gives the reason, if the message is refused. */
    send(message: AgentMessage): string | undefined {
      const questions = loop.openQuestions + letters().filter(({ type }) => type === "ask").length;
      if (message.type === "ask" && questions >= MAX_OPEN_QUESTIONS)
        return `The owner has ${MAX_OPEN_QUESTIONS} of your questions to answer already.`;
      if (waiting.length >= MAX_WAITING_MAIL) return TOO_MANY;
      const refusal = message.type === "task" ? whyRefusedForTask(message) : undefined;
      if (!refusal) add([message]);
      return refusal;
    },
    /** Hands over messages that are for this session, and for no other. */
    take(session: unknown): string[] {
      const own = tasks.find((each) => each.session === session && each.messages.length > 0);
      const isLoops = session === undefined || (loop.session ?? session) === session;
      const taken = firstFitting(own?.messages ?? (isLoops ? loop.messages : []));
      const last = taken.at(-1);
      if (last && own) add([{ type: "task-read", task: own.task, session: own.session, message: last.id }]);
      else if (last) add(taken.map(({ id }) => ({ type: "read", message: id })));
      offer();
      return taken.map(({ text }) => text);
    },
    /** Has the warden raise an alert. On a full disk, the notice lasts as long as the gate does. */
    reportDamage(damage: Damage): void {
      waiting = [...waiting, asMail({ type: "damaged", ...damage })];
      orElse(() => keep(waiting), undefined);
    },
    setTaskSessions(sessions: TaskSessionNotice[]): void {
      tasks = sessions;
      offer();
    },
    exchange({ stored, ...request }: ExchangeRequest): Mail[] {
      const left = waiting.filter(({ id }) => !stored.includes(id));
      if (left.length < waiting.length) keep(left);
      loop = request;
      offer();
      return waiting.filter(({ letter }) => loop.knowsTasks || (letter.type !== "task" && letter.type !== "task-read"));
    },
  };
}
