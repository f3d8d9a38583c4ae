import { PATHS } from "../../box/paths.ts";
import { TooMany } from "../../gate/rpc-server.ts";
import type { GatePart } from "../../gate/serve.ts";
import { implement } from "../../lib/rpc.ts";
import { EXCHANGE_MAIL, SEND_MAIL } from "../mail.ts";
import { TAKE_MESSAGES } from "../paths.ts";
import { type MailFolders, openMailQueue } from "./mail-queue.ts";

export function mailMethods(folders: MailFolders = PATHS): GatePart {
  const queue = openMailQueue(folders);
  const send = implement(SEND_MAIL, (message) => {
    const refusal = queue.send(message);
    if (refusal) throw new TooMany(refusal);
  });
  return {
    forBox: [send, implement(TAKE_MESSAGES, () => ({ messages: queue.take() }))],
    forWarden: [implement(EXCHANGE_MAIL, (request) => ({ mail: queue.exchange(request) }))],
  };
}
