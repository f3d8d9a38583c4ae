import { existsSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import { callGate, FROM_BOX } from "../network/gate-client.ts";
import {
  isQueuedTask,
  MESSAGE_FLAG,
  SESSION_VARIABLE,
  sessionMessageFlag,
  TAKE_MESSAGES,
  TASK_VARIABLE,
} from "./paths.ts";

/** Takes the owner's new messages from the gate. Any that it misses are in the next session's briefing. */
export async function waitingMessages(): Promise<string[]> {
  const session = process.env[SESSION_VARIABLE];
  if (!session) return [];
  const flags = [sessionMessageFlag(session), ...(isQueuedTask(process.env[TASK_VARIABLE]) ? [] : [MESSAGE_FLAG])];
  if (!flags.some((flag) => existsSync(`${PATHS.boxSockets}/${flag}`))) return [];
  const answer = await callGate(FROM_BOX, TAKE_MESSAGES, { session }).catch(() => undefined);
  return answer?.messages ?? [];
}
