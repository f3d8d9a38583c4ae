import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../lib/failure.ts";
import type { Damage } from "../../lib/record.ts";
import { loadRecord, replaceRecord } from "../../lib/state-file.ts";
import {
  type AgentMessage,
  type ExchangeRequest,
  MAX_MAIL_LENGTH,
  MAX_OPEN_QUESTIONS,
  MAX_WAITING_MAIL,
  type Mail,
  mailRecord,
} from "../mail.ts";
import { MESSAGE_FLAG } from "../paths.ts";

export type MailFolders = { ledger: string; boxSockets: string };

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

/** The box's messages wait here, through restarts, until the warden has stored them. */
export function openMailQueue(folders: MailFolders) {
  const file = join(folders.ledger, "mail.json");
  const flag = join(folders.boxSockets, MESSAGE_FLAG);
  let waiting = readMail(file);
  let offered: ExchangeRequest["messages"] = [];
  let openQuestions = 0;

  function keep(mail: Mail[]): void {
    replaceRecord(mailRecord, file, { mail });
    waiting = mail;
  }

  function add(messages: Mail["letter"][]): void {
    keep([...waiting, ...messages.map(asMail)]);
  }

  function offer(messages: ExchangeRequest["messages"]): void {
    const isRead = (id: number) => waiting.some(({ letter }) => letter.type === "read" && letter.message === id);
    offered = messages.filter(({ id }) => !isRead(id));
    if (offered.length > 0) writeFileSync(flag, "");
    else rmSync(flag, { force: true });
  }

  return {
    /** Gives the reason, if the message is refused. */
    send(message: AgentMessage): string | undefined {
      const questions = openQuestions + waiting.filter((mail) => mail.letter.type === "ask").length;
      if (message.type === "ask" && questions >= MAX_OPEN_QUESTIONS)
        return `The owner has ${MAX_OPEN_QUESTIONS} of your questions to answer already.`;
      if (waiting.length >= MAX_WAITING_MAIL) return "Too many messages are waiting for the warden. Try again later.";
      add([message]);
      return undefined;
    },
    /** The owner's oldest messages, as many as one run of the hook has room for. */
    take(): string[] {
      let length = 0;
      const taken = offered.filter(({ text }, index) => {
        length += text.length;
        return index === 0 || length <= MAX_MAIL_LENGTH;
      });
      if (taken.length > 0) add(taken.map(({ id }) => ({ type: "read", message: id })));
      offer(offered);
      return taken.map(({ text }) => text);
    },
    exchange(request: ExchangeRequest): Mail[] {
      const left = waiting.filter(({ id }) => !request.stored.includes(id));
      if (left.length < waiting.length) keep(left);
      openQuestions = request.openQuestions;
      offer(request.messages);
      return waiting;
    },
  };
}
