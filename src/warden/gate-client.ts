import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import type * as z from "zod";
import { PATHS } from "../box/paths.ts";
import { type ExchangeRequest, exchangeAnswerSchema, type Mail } from "../inbox/mail.ts";
import { MAIL_PATHS } from "../inbox/paths.ts";
import { type GateStatus, gateStatusSchema } from "../network/gate-status.ts";

const ANSWER_WITHIN_MS = 5000;

async function askGate<T>(schema: z.ZodType<T>, path: string, body?: object): Promise<T | undefined> {
  const options = {
    socketPath: `${PATHS.wardenSockets}/gate.sock`,
    method: body ? "POST" : "GET",
    path,
    agent: false,
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(options, resolve).on("error", reject).end(JSON.stringify(body)),
    );
    return schema.parse(await json(response));
  } catch {
    return undefined;
  }
}

/** What the gate says of itself, or undefined if it does not answer. */
export function gateStatus(): Promise<GateStatus | undefined> {
  return askGate(gateStatusSchema, "/status");
}

/** The mail that waits at the gate, or undefined if it does not answer. */
export async function exchangeMail(exchange: ExchangeRequest): Promise<Mail[] | undefined> {
  return (await askGate(exchangeAnswerSchema, MAIL_PATHS.exchange, exchange))?.mail;
}
