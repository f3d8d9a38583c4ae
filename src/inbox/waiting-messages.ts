import { existsSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import { MAIL_PATHS, MESSAGE_FLAG, SESSION_VARIABLE } from "./paths.ts";
import { postToGate } from "./post-to-gate.ts";

/** Takes the owner's new messages from the gate. Any that it misses are in the next session's briefing. */
export async function waitingMessages(): Promise<string[]> {
  if (!process.env[SESSION_VARIABLE] || !existsSync(`${PATHS.boxSockets}/${MESSAGE_FLAG}`)) return [];
  const answer = await postToGate(MAIL_PATHS.take, {}).catch(() => undefined);
  return answer?.messages ?? [];
}
