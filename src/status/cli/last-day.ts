import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { DELIVERIES_FILE, type DeliveryEvent, deliveryRecord } from "../../forges/delivery-event.ts";
import { readWardenFiles } from "../../journal/cli/read-journal.ts";
import type { JournalEntry } from "../../journal/entry.ts";
import { isWardenAlive, sessionsIn } from "../../journal/sessions.ts";
import { counted } from "../../lib/plain-text.ts";
import { readCosts } from "../../providers/cli/read-costs.ts";
import { describeAmount, describeLastDay, type Totals } from "../../providers/totals.ts";
import type { StatusPart } from "./part.ts";

// What a box did lately, for `status` and the dashboard. Each read is bounded, however long the logs are.

const DAY_MS = 86_400_000;

export const DELIVERY_PATHS = [`${PATHS.log}/${DELIVERIES_FILE}.1`, `${PATHS.log}/${DELIVERIES_FILE}`];

export async function readDeliveries(engine: Engine, box: string): Promise<DeliveryEvent[]> {
  return deliveryRecord.parseLines(await readWardenFiles(engine, box, DELIVERY_PATHS));
}

/** `totals` is undefined for a box whose spending is not tracked. */
type Known = { isWardenRunning: boolean; totals: Totals | undefined };

export function summarizeLastDay(events: JournalEntry[], deliveries: DeliveryEvent[], nowMs: number, known: Known) {
  const { isWardenRunning, totals } = known;
  const sessions = sessionsIn(events, isWardenRunning);
  const isRecent = ({ time }: { time: string }) => nowMs - Date.parse(time) < DAY_MS;
  const ends = sessions.filter(
    (each) => each.outcome !== "running" && isRecent({ time: each.endedAt ?? each.startedAt }),
  );
  const recent = deliveries.filter(isRecent);
  const pushes = recent.filter((event) => event.type === "push");
  const opened = recent.filter(
    (event) => event.type === "pull-request" && event.action === "open" && event.outcome === "done",
  );
  const counts = {
    sessions: ends.length,
    failedSessions: ends.filter(({ outcome }) => outcome === "failed" || outcome === "stalled").length,
    commits: ends.reduce((sum, { commits }) => sum + commits.length, 0),
    pushes: pushes.filter(({ refs }) => refs.some(({ outcome }) => outcome === "done")).length,
    pullRequests: opened.length,
    costUsd: totals?.lastDayUsd ?? 0,
  };
  const failed = counts.failedSessions > 0 ? ` (${counts.failedSessions} failed)` : "";
  const words = [
    `${counted(counts.sessions, "session")}${failed}`,
    `${ends.some(({ areCommitsUnknown }) => areCommitsUnknown) ? "at least " : ""}${counted(counts.commits, "commit")}`,
    counted(counts.pullRequests, "pull request"),
    ...(totals ? [describeLastDay(totals)] : []),
  ];
  return { counts, words: words.join(", ") };
}

export const lastDayPart: StatusPart = async ({ engine, box, events, warden }) => {
  const [deliveries, { totals }] = await Promise.all([
    readDeliveries(engine, box.name),
    readCosts(engine, box, events),
  ]);
  const isWardenRunning = isWardenAlive(box);
  const { counts, words } = summarizeLastDay(events, deliveries, Date.now(), { isWardenRunning, totals });
  const run = warden?.run;
  // A gate that answers has its own row, with the cap.
  const today = !warden?.logins && totals?.todayUsd != null && describeAmount(totals.todayUsd, totals.atApiPrices);
  return {
    json: { lastDay: counts, run: run ?? null, spending: totals ?? null },
    rows: [
      ["Under way", run ? `the ${run.kind} ${run.id}` : ""],
      ["Spend", today ? `${today} today (UTC)` : ""],
      ["Last 24 h", words],
    ],
  };
};
