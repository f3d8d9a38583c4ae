import { PATHS } from "../../box/paths.ts";
import { isDue, TASK_CAUSES, taskAlerts, taskAlertsRecord } from "../../inbox/task-alerts.ts";
import { openStateFile } from "../../lib/state-file.ts";
import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

/** Changes come in bursts, such as a failure that takes a chain of tasks with it, and one alert tells of them all. */
const SETTLE_MS = 500;
/** News that came too soon after an alert goes out later. */
const LOOK_EVERY_MS = 60_000;

export type TaskAlerts = ReturnType<typeof startTaskAlerts>;

export function startTaskAlerts({ alerts }: Pick<Warden, "alerts">, queue: Queue, folder: string = PATHS.journal) {
  const fresh = { seenUntil: "", sent: {} };
  const record = openStateFile(taskAlertsRecord, `${folder}/task-alerts.json`, fresh, alerts.reportDamage);
  let isSettling = false;

  function look(): void {
    isSettling = false;
    const notices = taskAlerts(queue.rows(), record.get().seenUntil);
    for (const cause of TASK_CAUSES) {
      const [notice, { sent }, atMs] = [notices[cause], record.get(), Date.now()];
      if (!notice) {
        alerts.clear(cause);
        continue;
      }
      const { newsAt, ...words } = notice;
      if (!isDue(cause, notice, sent[cause], alerts.causes().includes(cause), atMs)) {
        alerts.showQuietly({ cause, ...words });
        continue;
      }
      alerts.clear(cause);
      alerts.raise({ cause, ...words });
      record.change({ sent: { ...sent, [cause]: { atMs, newsAt } } });
    }
  }

  look();
  queue.onChange(() => {
    if (!isSettling) setTimeout(look, SETTLE_MS);
    isSettling = true;
  });
  setInterval(look, LOOK_EVERY_MS).unref();
  return {
    /** The owner has seen all up to that time, so whatever follows is news at once. */
    dismiss(seenUntil: string): void {
      record.change({ seenUntil: seenUntil > record.get().seenUntil ? seenUntil : record.get().seenUntil, sent: {} });
      look();
    },
  };
}
