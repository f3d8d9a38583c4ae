import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { PATHS } from "../../box/paths.ts";
import { bodyHolder } from "../../gate/held-body.ts";
import { answerJson } from "../../gate/http/answer-json.ts";
import { messageOf } from "../../lib/failure.ts";
import { jsonOf } from "../../lib/lines.ts";
import { exchangeRequestSchema, letterSchema } from "../mail.ts";
import { MAIL_PATHS } from "../paths.ts";
import { type MailFolders, openMailQueue } from "./mail-queue.ts";

type Handler = (request: IncomingMessage, response: ServerResponse, target: string) => Promise<void>;

/** Handles the paths under `/agent/`: the box's on the gate's own name, and the warden's on the control socket. */
export type AgentMail = { fromBox: Handler; fromWarden: Handler };

const MAX_LETTER_BYTES = 64 * 1024;
const NO_SUCH_PAGE = { error: "The gate has no such page." };

export function createAgentMail(folders: MailFolders = PATHS): AgentMail {
  const queue = openMailQueue(folders);
  const holdBody = bodyHolder(16 * MAX_LETTER_BYTES);

  async function answerBox(request: IncomingMessage, response: ServerResponse, target: string) {
    if (request.method === "POST" && target === MAIL_PATHS.take) return [200, { messages: queue.take() }] as const;
    if (request.method !== "POST" || target !== MAIL_PATHS.send) return [404, NO_SUCH_PAGE] as const;
    const body = await holdBody({ request, response }, MAX_LETTER_BYTES);
    if (body === "busy") return [429, { error: "Too much mail is under way. Try again." }] as const;
    const letter = typeof body === "string" ? undefined : letterSchema.safeParse(jsonOf(body.toString())).data;
    if (!letter) return [400, { error: "The message is too long, or not one that the gate knows." }] as const;
    const refusal = queue.send(letter);
    return refusal ? ([429, { error: refusal }] as const) : ([200, {}] as const);
  }

  return {
    async fromBox(request, response, target) {
      const [status, value] = await answerBox(request, response, target).catch(
        (error) => [503, { error: `The gate could not keep the message: ${messageOf(error)}` }] as const,
      );
      answerJson(response, status, value);
    },
    async fromWarden(request, response, target) {
      if (target !== MAIL_PATHS.exchange) return answerJson(response, 404, NO_SUCH_PAGE);
      answerJson(response, 200, { mail: queue.exchange(exchangeRequestSchema.parse(await json(request))) });
    },
  };
}
