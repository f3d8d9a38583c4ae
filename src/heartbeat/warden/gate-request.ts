import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { PATHS } from "../../box/paths.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { type Errand, MESSENGER_SOCKET, type Receipt, receiptSchema } from "../protocol.ts";

/** Longer than the gate takes to give up on each call of a beat. */
const ANSWER_WITHIN_MS = 90_000;

/** It never throws. */
export type SendErrand = (errand: Errand) => Promise<Receipt>;

export const askGateToSend: SendErrand = async (errand) => {
  const options = {
    socketPath: `${PATHS.wardenSockets}/${MESSENGER_SOCKET}`,
    method: "POST",
    agent: false,
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request(options, resolve).on("error", reject).end(JSON.stringify(errand)),
    );
    return receiptSchema.parse(await json(response));
  } catch {
    return { outcome: "failed", problem: "the gate did not answer" };
  }
};

/** The wait after `failures` failures in a row. */
export function retryAfterMs(failures: number): number {
  return doubledMs(2000, failures - 1, 5 * 60_000);
}
