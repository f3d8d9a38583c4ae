import * as z from "zod";
import { type Damage, defineRecord } from "../lib/record.ts";
import { openStateFile } from "../lib/state-file.ts";
import { maskSecrets } from "../secrets/summary.ts";
import { journalFiles } from "./files.ts";
import type { Journal } from "./journal.ts";

const alertSchema = z.object({ cause: z.string(), since: z.string(), text: z.string(), next: z.string() });
export const alertsRecord = defineRecord({
  name: "The list of alerts",
  schema: z.object({ format: z.literal(1), alerts: z.array(alertSchema) }),
  next: "`walledbox logs` shows the alerts that it held.",
});

/** Something that needs the owner. `next` names the command to run. */
export type Alert = z.output<typeof alertSchema>;

export type Alerts = ReturnType<typeof openAlerts>;

export const DAMAGE_PREFIX = "damaged:";

export function openAlerts(folder: string, journal: Journal) {
  const ownDamage: Damage[] = [];
  const file = openStateFile(alertsRecord, journalFiles(folder).alerts, { alerts: [] }, (damage) =>
    ownDamage.push(damage),
  );
  const causes = () => file.get().alerts.map((alert) => alert.cause);

  /** Tells the owner once. Until it is cleared, the same cause adds nothing. */
  function raise(given: Omit<Alert, "since">): void {
    if (causes().includes(given.cause)) return;
    const alert = { ...given, text: maskSecrets(given.text) };
    const since = journal.record({ type: "alert", ...alert }).time;
    file.change({ alerts: [...file.get().alerts, { ...alert, since }] });
  }

  /** Raises an alert that stays until the owner clears the inbox. */
  function reportDamage({ file, text, next }: Damage): void {
    const advice = `${next} \`walledbox inbox --clear\` dismisses this.`.trim();
    raise({ cause: `${DAMAGE_PREFIX}${file}`, text, next: advice });
  }

  ownDamage.forEach(reportDamage);
  return {
    causes,
    raise,
    reportDamage,
    /** Shows an alert, or rewords the one that is shown, without a word to the log or the webhook. */
    showQuietly(given: Omit<Alert, "since">): void {
      const alert = { ...given, text: maskSecrets(given.text) };
      const shown = file.get().alerts;
      const alerts = causes().includes(alert.cause)
        ? shown.map((each) => (each.cause === alert.cause ? { ...each, ...alert } : each))
        : [...shown, { ...alert, since: new Date().toISOString() }];
      file.change({ alerts });
    },
    clear: (cause: string) => file.change({ alerts: file.get().alerts.filter((alert) => alert.cause !== cause) }),
  };
}
