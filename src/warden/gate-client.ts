import { get, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import type * as z from "zod";
import { gateStatusSchema } from "../messages/gate-status.ts";
import { PATHS } from "../walls/paths.ts";

const ANSWER_WITHIN_MS = 5000;

/** What the gate says of itself, or undefined if it does not answer. */
export async function gateStatus(): Promise<z.output<typeof gateStatusSchema> | undefined> {
  const options = {
    socketPath: `${PATHS.wardenSockets}/gate.sock`,
    path: "/status",
    agent: false,
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => get(options, resolve).on("error", reject));
    return gateStatusSchema.parse(await json(response));
  } catch {
    return undefined;
  }
}
