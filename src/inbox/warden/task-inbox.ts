import type { Loop } from "../../sessions/warden/loop/loop.ts";
import { openQuestions } from "../../tasks/task.ts";
import { type TaskRow, toRow } from "../../tasks/task-list.ts";
import type { TaskAlerts } from "../../tasks/warden/alerts.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import type { Warden } from "../../warden/context.ts";
import { withClearedQuestions, withTold } from "../owner-words.ts";
import { CLEAR_TASK_NOTICES, TELL_TASK } from "../protocol.ts";

const hasQuestion = (row: TaskRow, isWanted: (number: number | undefined) => boolean) =>
  row.openQuestions?.some(({ number }) => isWanted(number));

/** Numbers the tasks' questions along with the loop's, and takes the owner's words to a task. */
export function serveTaskInbox(warden: Warden, queue: Queue, loop: Loop, alerts: TaskAlerts): void {
  function numberQuestions(id: string): void {
    if (!queue.find(id)) return;
    queue.change(id, (task) => {
      const fresh = openQuestions(task).filter(({ number }) => number === undefined);
      const messages = task.messages.map((each) =>
        fresh.includes(each) ? { ...each, number: loop.takeQuestionNumber() } : each,
      );
      return { ...task, messages };
    });
  }
  for (const row of queue.rows()) if (hasQuestion(row, (number) => number === undefined)) numberQuestions(row.id);
  queue.onChange((task) => {
    // Not at once, so that the other listeners see the two changes in their order.
    if (openQuestions(task).some(({ number }) => number === undefined)) queueMicrotask(() => numberQuestions(task.id));
  });

  warden.serve(TELL_TASK, async (told) => {
    const { task: id, text } = told;
    const before = queue.get(id);
    const task = queue.change(id, (old, now) => withTold(old, told, now));
    warden.journal.record({ type: "note", topic: "owner", text: `The owner said to ${id}: ${text}` });
    return { tasks: [toRow(task)], before: before.state, warnings: [], isSaved: queue.isSaved() };
  });

  warden.serve(CLEAR_TASK_NOTICES, async ({ upTo, seenUntil }) => {
    for (const row of queue.rows())
      if (hasQuestion(row, (number = Infinity) => number <= upTo))
        queue.change(row.id, (task) => withClearedQuestions(task, upTo));
    alerts.dismiss(seenUntil);
  });
}
