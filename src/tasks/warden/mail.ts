// What passes between the tasks' records and the gate.

import pLimit from "p-limit";
import { SET_TASK_SESSIONS, type TaskSessionNotice } from "../../inbox/mail.ts";
import { nameInBox, sessionNotices, withRead, withTaskMail } from "../../inbox/task-mail.ts";
import { callGate, FROM_WARDEN } from "../../network/gate-client.ts";
import type { Warden } from "../../warden/context.ts";
import { onEachTick } from "../../warden/ticks.ts";
import { isFinished, type Task } from "../task.ts";
import type { Queue } from "./queue.ts";

/** A gate that has restarted knows the budgets, but not the messages. */
const SYNC_EVERY_MS = 2000;

export type TaskMail = {
  /** Tells the gate of each open session of a task: what it may still spend, and the owner's unread messages. */
  syncGate(): Promise<void>;
};

export function startTaskMail(warden: Warden, queue: Queue): TaskMail {
  /** By task, for those that have a session open. */
  const notices = new Map<string, TaskSessionNotice[]>();
  const oneAtATime = pLimit(1);
  let isGateBehind = true;

  /** Whether the gate has anything to hear of it. */
  function follow(task: Task): boolean {
    const open = sessionNotices(task);
    if (open.length === 0) return notices.delete(task.id);
    notices.set(task.id, open);
    return true;
  }

  // An older gate refuses, and then a budget is only checked between sessions.
  const syncGate = () =>
    oneAtATime(async () => {
      const told = callGate(FROM_WARDEN, SET_TASK_SESSIONS, [...notices.values()].flat());
      isGateBehind = await told.then(
        () => false,
        () => true,
      );
    });

  warden.mailReaders.push(async ({ letter, ...mail }) => {
    if (letter.type !== "task" && letter.type !== "task-read") return;
    const row = queue.rows().find((each) => nameInBox(each) === letter.task);
    if (!row || !queue.find(row.id)) return;
    queue.change(row.id, (task, now) =>
      letter.type === "task" ? withTaskMail(task, { ...mail, letter }, now) : withRead(task, letter.message),
    );
    if (!queue.isSaved()) throw new Error("The task could not be saved.");
    // The gate must not offer a message again once it has forgotten that it was read.
    if (letter.type === "task-read") await syncGate();
  });

  for (const { id, state, sessionCount } of queue.rows()) {
    const task = sessionCount > 0 && !isFinished(state) ? queue.find(id) : undefined;
    if (task) follow(task);
  }
  queue.onChange((task) => {
    if (follow(task) && oneAtATime.pendingCount === 0) void syncGate();
  });
  onEachTick(SYNC_EVERY_MS, () => {
    if ((isGateBehind || notices.size > 0) && oneAtATime.activeCount === 0) void syncGate();
  });
  return { syncGate };
}
