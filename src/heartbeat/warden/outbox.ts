import { join } from "node:path";
import { PATHS } from "../../box/paths.ts";
import { openAlerts } from "../../journal/alerts.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Damage } from "../../lib/record.ts";
import { openStateFile, printDamage } from "../../lib/state-file.ts";
import { OUTBOX_RECORD, outboxRecord } from "../protocol.ts";
import { askGateToSend, retryAfterMs, type SendViaGate } from "./gate-request.ts";

const MAX_WAITING = 100;
const LATE_AFTER_MS = 10 * 60_000;

/** Takes each alert to the webhook once, in order, and keeps it until the webhook has it. */
export function openOutbox(folder: string, send: SendViaGate, report = printDamage) {
  const record = openStateFile(outboxRecord, join(folder, OUTBOX_RECORD), { waiting: [], problem: null }, report);
  let isSending = false;
  let failures = 0;

  async function flush(): Promise<void> {
    if (isSending) return;
    isSending = true;
    for (let alert = record.get().waiting[0]; alert; alert = record.get().waiting[0]) {
      const isLate = Date.now() - Date.parse(alert.time) > LATE_AFTER_MS;
      const text = isLate ? `(${alert.time.slice(0, 16).replace("T", " ")} UTC) ${alert.text}` : alert.text;
      const { outcome, problem = outcome } = await send({ type: "alert", text, next: alert.next });
      if (outcome === "sent" || outcome === "off") {
        failures = 0;
        record.change({ waiting: record.get().waiting.filter((other) => other !== alert), problem: null });
      } else {
        record.change({ problem });
        await new Promise((resolve) => setTimeout(resolve, retryAfterMs(++failures)).unref());
      }
    }
    isSending = false;
  }

  void flush();
  return {
    /** The same journal. Each alert that is recorded in it also goes out. */
    watching: (journal: Journal): Journal => ({
      ...journal,
      record(event) {
        const entry = journal.record(event);
        if (event.type === "alert") {
          const alert = { time: entry.time, text: event.text, next: event.next };
          record.change({ waiting: [...record.get().waiting, alert].slice(-MAX_WAITING) });
          void flush();
        }
        return entry;
      },
    }),
  };
}

/** Opens the warden's alerts, so that each also goes to the webhook. */
export function openAlertsWithWebhook(plainJournal: Journal) {
  // Alerts go out through the outbox, so its own damage is reported once they are open.
  const damage: Damage[] = [];
  const journal = openOutbox(PATHS.journal, askGateToSend, (found) => damage.push(found)).watching(plainJournal);
  const alerts = openAlerts(PATHS.journal, journal);
  damage.forEach(alerts.reportDamage);
  return { journal, alerts };
}
