import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

export type TaskMail = {
  /** Tells the gate of each open session of a task: what it may still spend, and the owner's unread messages. */
  syncGate(): Promise<void>;
};

export function startTaskMail(_warden: Warden, _queue: Queue): TaskMail {
  return { async syncGate() {} };
}
