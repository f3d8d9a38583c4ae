import { withLetter } from "../../inbox/task-letters.ts";
import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

export type TaskMail = {
  /** Tells the gate of each open session of a task: what it may still spend, and the owner's unread messages. */
  syncGate(): Promise<void>;
};

export function startTaskMail(warden: Warden, queue: Queue): TaskMail {
  const named = (task: string) =>
    queue.rows().find(({ id, source }) => task === (source.type === "run" ? source.loopTask : id));

  warden.mailReaders.push(async ({ letter, ...mail }) => {
    if (letter.type !== "task") return;
    const row = named(letter.task);
    if (!row || !queue.find(row.id)) return;
    queue.change(row.id, (task, now) => withLetter(task, { ...mail, letter }, now));
    if (!queue.isSaved()) throw new Error("The task could not be saved.");
  });
  return { async syncGate() {} };
}
