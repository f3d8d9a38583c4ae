import { PATHS } from "../../box/paths.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { callGate } from "../../network/gate-client.ts";
import { HEARTBEAT_SOCKET, type Outgoing, SEND, type SendResult } from "../protocol.ts";

// It waits longer than the gate takes to give up on each call of a beat.
const CONNECTION = { socketPath: `${PATHS.wardenSockets}/${HEARTBEAT_SOCKET}`, timeoutMs: 90_000 };

/** It never throws. */
export type SendViaGate = (message: Outgoing) => Promise<SendResult>;

export const askGateToSend: SendViaGate = (message) =>
  callGate(CONNECTION, SEND, message).catch(() => ({ outcome: "failed", problem: "the gate did not answer" }));

/** The wait after `failures` failures in a row. */
export function retryAfterMs(failures: number): number {
  return doubledMs(2000, failures - 1, 5 * 60_000);
}
