import { join } from "node:path";
import pLimit from "p-limit";
import type { Alerts } from "../../journal/alerts.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { openStateFile } from "../../lib/state-file.ts";
import { workflowPage } from "../names.ts";
import {
  type Beat,
  type BeatState,
  HEARTBEAT_RECORD,
  type HeartbeatRecord,
  heartbeatRecord,
  type SendResult,
} from "../protocol.ts";
import { deliveryReader, isDelivery, pullRequestAlert } from "./deliveries.ts";
import { retryAfterMs, type SendViaGate } from "./gate-request.ts";

const BEAT_EVERY_MS = 15 * 60_000;
const SHORTEST_GAP_MS = 10_000;
/** If the warden is still here after this long, the stop was given up. */
const STOP_TAKES_MS = 10 * 60_000;
const DAY_MS = 24 * 3600_000;
/** A flood must neither fill `status` nor use up the webhook's quota. */
const PULL_REQUEST_ALERTS = { shown: 5, aDay: 50 };

const ACTIVE: BeatState[] = ["working", "waiting", "parked"];

type Parts = {
  folders: { journal: string; log: string };
  box(): Promise<{ name: string; repository: string | undefined }>;
  loopState(): BeatState;
  /** `now` while a session runs. */
  lastSessionAt(now: string): string | undefined;
  alerts: Alerts;
  send: SendViaGate;
};

const isoNow = () => new Date().toISOString();

/** Decides when to beat, and raises the alerts that come of what happens on GitHub. */
export function createBeats({ folders, box, loopState, lastSessionAt: lastSessionTime, alerts, send }: Parts) {
  const fresh: HeartbeatRecord = {
    format: 1,
    state: "no-task",
    stateSince: isoNow(),
    activeSince: isoNow(),
    lastDeliveryAt: null,
    testAt: null,
    lastBeatAt: null,
    problem: null,
    workflow: "unknown",
    readUntil: "",
    pullRequests: [],
  };
  const record = openStateFile(heartbeatRecord, join(folders.journal, HEARTBEAT_RECORD), fresh, alerts.reportDamage);
  const newDeliveries = deliveryReader(folders.log);
  let last = { atMs: 0, failures: 0, told: "" };
  let stoppingUntilMs = 0;
  const oneAtATime = pLimit(1);

  function noteState(): void {
    const state = Date.now() < stoppingUntilMs ? "stopped" : loopState();
    const before = record.get();
    if (state === before.state) return;
    const activeSince = ACTIVE.includes(before.state) && ACTIVE.includes(state) ? before.activeSince : isoNow();
    record.change({ state, stateSince: isoNow(), activeSince });
  }

  function noteDeliveries(): void {
    const isRecent = ({ time }: { time: string }) => Date.now() - Date.parse(time) < DAY_MS;
    const before = record.get();
    const events = newDeliveries(before.readUntil);
    const pullRequests = before.pullRequests.filter(isRecent);
    for (const event of events.filter(isRecent)) {
      const alert = pullRequestAlert(event);
      if (!alert || pullRequests.length >= PULL_REQUEST_ALERTS.aDay) continue;
      pullRequests.push({ cause: alert.cause, time: event.time });
      const isLast = pullRequests.length === PULL_REQUEST_ALERTS.aDay;
      alerts.raise(isLast ? { ...alert, text: `${alert.text} No more will be announced today.` } : alert);
    }
    const shown = pullRequests.slice(-PULL_REQUEST_ALERTS.shown);
    for (const one of [...before.pullRequests, ...pullRequests]) if (!shown.includes(one)) alerts.clear(one.cause);
    record.change({
      pullRequests,
      readUntil: events.at(-1)?.time ?? before.readUntil,
      lastDeliveryAt: events.findLast(isDelivery)?.time ?? before.lastDeliveryAt,
    });
  }

  async function noteResult({ outcome, workflow }: SendResult): Promise<void> {
    const { name, repository = "" } = await box();
    if (outcome === "rejected") {
      const next = `Run \`walledbox login github --box ${shellWord(name)}\`.`;
      alerts.raise({ cause: "github-login", text: "GitHub rejects the box's token, which may have expired.", next });
    } else if (outcome !== "failed") alerts.clear("github-login");
    if (workflow === "disabled") {
      const text =
        "The heartbeat's workflow is disabled on GitHub, so you will not be alerted if this box goes silent.";
      alerts.raise({ cause: "heartbeat-disabled", text, next: `Enable it at ${workflowPage(repository, name)}` });
    } else if (outcome === "off" || (workflow && workflow !== "unknown")) alerts.clear("heartbeat-disabled");
  }

  const news = () => `${record.get().state} ${record.get().lastDeliveryAt}`;

  async function publish(): Promise<SendResult> {
    noteState();
    const { state, stateSince, activeSince, lastDeliveryAt, testAt } = record.get();
    const [time, told] = [isoNow(), news()];
    const lastSessionAt = lastSessionTime(time) ?? null;
    const beat: Beat = { format: 1, time, state, stateSince, activeSince, lastSessionAt, lastDeliveryAt, testAt };
    const result: SendResult = (await box()).repository ? await send({ type: "beat", beat }) : { outcome: "off" };
    const { outcome, problem = null, workflow = "unknown" } = result;
    const failures = outcome === "failed" || outcome === "rejected" ? last.failures + 1 : 0;
    last = { atMs: Date.now(), failures, told: outcome === "sent" ? told : "" };
    record.change({
      problem,
      ...(outcome === "sent" && { lastBeatAt: time }),
      ...(workflow !== "unknown" && { workflow }),
    });
    await noteResult(result);
    return result;
  }

  /** Beats take turns, so that an earlier one cannot land on top of a later one. */
  const beat = () => oneAtATime(publish);

  function gapMs(): number {
    if (last.failures > 0) return retryAfterMs(last.failures);
    return last.told === news() ? BEAT_EVERY_MS : SHORTEST_GAP_MS;
  }

  return {
    async tick(): Promise<void> {
      noteState();
      noteDeliveries();
      // By the wall clock, which may have jumped either way while the machine slept.
      if (Math.abs(Date.now() - last.atMs) >= gapMs()) await beat();
    },
    stopping(): Promise<SendResult> {
      stoppingUntilMs = Date.now() + STOP_TAKES_MS;
      noteDeliveries();
      return beat();
    },
    test(): Promise<SendResult> {
      record.change({ testAt: isoNow() });
      return beat();
    },
  };
}
