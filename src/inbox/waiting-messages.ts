import { existsSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import { callGate, FROM_BOX } from "../network/gate-client.ts";
import { MESSAGE_FLAG, SESSION_VARIABLE, TAKE_MESSAGES } from "./paths.ts";

/** Takes the owner's new messages from the gate. Any that it misses are in the next session's briefing. */
export async function waitingMessages(): Promise<string[]> {
  if (!process.env[SESSION_VARIABLE] || !existsSync(`${PATHS.boxSockets}/${MESSAGE_FLAG}`)) return [];
  const answer = await callGate(FROM_BOX, TAKE_MESSAGES, undefined).catch(() => undefined);
  return answer?.messages ?? [];
}
