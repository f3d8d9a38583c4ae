import { recordedSnapshots } from "../../backups/cli/records.ts";
import { listedStateOf, peekAtWarden } from "../../box/cli/box-state.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { listWallsDown } from "../../config/cli/walls-down.ts";
import { resolveHome } from "../../config/home.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { JOURNAL, readAlerts, readEvents, readLoopState, readWardenFiles } from "../../journal/cli/read-journal.ts";
import { journalRecord } from "../../journal/entry.ts";
import { sessionsIn } from "../../journal/sessions.ts";
import { sumByHost } from "../../network/cli/by-host.ts";
import { refreshAttempts, WATCH_EVERY_MS } from "../../network/cli/fresh-attempts.ts";
import { paired } from "../../network/cli/select.ts";
import { openProposals, readProposals } from "../../proposals/cli/box-proposals.ts";
import { readCosts } from "../../providers/cli/read-costs.ts";
import { readDeliveries, readRecentTraffic, summarizeLastDay } from "../../status/cli/last-day.ts";
import { recordedStorage } from "../../storage/cli/status.ts";
import { readReport } from "../../tasks/cli/status.ts";

/** All that the dashboard shows of one box. Most of its text is the box's own. */
export async function readBoxOverview(engine: Engine, box: Box) {
  const { name } = box;
  void refreshAttempts(engine, box, WATCH_EVERY_MS);
  const [installed, events, loop, alerts, deliveries, traffic, snapshots, proposals, storage, warden, tasks] =
    await Promise.all([
      readInstalled(engine, name),
      readEvents(engine, name),
      readLoopState(engine, name),
      readAlerts(engine, name),
      readDeliveries(engine, name),
      readRecentTraffic(engine, box),
      recordedSnapshots(engine, name),
      readProposals(engine, box),
      recordedStorage(engine, name),
      peekAtWarden(engine, box),
      readReport(engine, name),
    ]);
  const { bySession, byTime, totals } = await readCosts(engine, box, events);
  const isWardenRunning = box.parts.warden === "running";
  const sessions = sessionsIn(events, isWardenRunning, bySession);
  const latest = sessions.at(-1);
  const transcript = latest
    ? (await readWardenFiles(engine, name, [JOURNAL.transcript(latest.id)])).split("\n").slice(-40).join("\n")
    : "";
  return {
    box,
    state: listedStateOf({ home: resolveHome(process.env), box }, warden),
    installed,
    loop,
    tasks,
    alerts,
    deliveries,
    traffic,
    snapshots,
    storage,
    warden,
    sessions,
    costs: byTime,
    totals,
    transcript: journalRecord.parseLines(transcript),
    hosts: await sumByHost(paired(traffic.toReversed())),
    proposals: installed ? openProposals(proposals, installed.walls) : [],
    wallsDown: (await listWallsDown(engine, installed)).words,
    lastDay: summarizeLastDay(events, deliveries, Date.now(), { isWardenRunning, totals }).words,
  };
}

export type BoxOverview = Awaited<ReturnType<typeof readBoxOverview>>;
