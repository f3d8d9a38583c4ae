import { TooMany } from "../../gate/rpc-server.ts";
import type { GatePart } from "../../gate/serve.ts";
import { implement } from "../../lib/rpc.ts";
import type { SessionLimits } from "../../providers/gate/session-limits.ts";
import { EXCHANGE_MAIL, MAX_MAIL_LENGTH, SEND_MAIL, SET_TASK_SESSIONS } from "../mail.ts";
import { TAKE_MESSAGES } from "../paths.ts";
import type { MailQueue } from "./mail-queue.ts";

export function mailMethods(queue: MailQueue, limits: SessionLimits, mask = (text: string) => text): GatePart {
  const send = implement(SEND_MAIL, (message) => {
    const refusal = queue.send({ ...message, text: mask(message.text).slice(0, MAX_MAIL_LENGTH) });
    if (refusal) throw new TooMany(refusal);
    if (message.type === "task" && message.kind === "block") limits.park(message.session);
  });
  const setTaskSessions = implement(SET_TASK_SESSIONS, (sessions) => {
    limits.setOpen(sessions.map(({ session, allowanceUsd }) => ({ id: session, allowanceUsd })));
    queue.setTaskSessions(sessions);
  });
  return {
    forBox: [send, implement(TAKE_MESSAGES, ({ session }) => ({ messages: queue.take(session) }))],
    forWarden: [implement(EXCHANGE_MAIL, (request) => ({ mail: queue.exchange(request) })), setTaskSessions],
  };
}
