import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { FORMAT, parseStored } from "../lib/format.ts";
import { journalFiles } from "./files.ts";
import type { Journal } from "./journal.ts";

const alertSchema = z.object({ cause: z.string(), since: z.string(), text: z.string(), next: z.string() });
const alertsSchema = z.object({ format: z.literal(FORMAT), alerts: z.array(alertSchema) });

/** Something that needs the owner. `next` names the command to run. */
export type Alert = z.output<typeof alertSchema>;

export type Alerts = {
  /** Tells the owner once. Until it is cleared, the same cause adds nothing. */
  raise(alert: Omit<Alert, "since">): void;
  clear(cause: string): void;
  causes(): string[];
};

export function parseAlerts(text: string | undefined): Alert[] {
  return text ? parseStored(alertsSchema, text, "The list of alerts").alerts : [];
}

export function openAlerts(folder: string, journal: Journal): Alerts {
  const path = journalFiles(folder).alerts;
  let alerts = parseAlerts(existsSync(path) ? readFileSync(path, "utf8") : undefined);
  function save(next: Alert[]): void {
    alerts = next;
    try {
      writeFileSync(`${path}.new`, JSON.stringify({ format: FORMAT, alerts }), { flush: true });
      renameSync(`${path}.new`, path);
    } catch (error) {
      // A full disk is one of the causes.
      console.error(`The alerts cannot be written: ${error}`);
    }
  }
  const isRaised = (cause: string) => alerts.some((alert) => alert.cause === cause);
  return {
    causes: () => alerts.map((alert) => alert.cause),
    raise(alert) {
      if (isRaised(alert.cause)) return;
      save([...alerts, { ...alert, since: journal.record({ type: "alert", ...alert }).time }]);
    },
    clear(cause) {
      if (isRaised(cause)) save(alerts.filter((alert) => alert.cause !== cause));
    },
  };
}
