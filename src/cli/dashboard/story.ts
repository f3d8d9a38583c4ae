import { standingOf } from "../../config/proposal.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { entriesOf } from "../../journal/files.ts";
import { sessionsIn } from "../../journal/sessions.ts";
import { readInstalled } from "../../launch/installed.ts";
import { wardenStatus } from "../../launch/warden-client.ts";
import { journalEntrySchema } from "../../messages/journal-entry.ts";
import { within } from "../../session/patience.ts";
import { readProposals } from "../box-proposals.ts";
import { sumByHost } from "../net/by-host.ts";
import { paired } from "../net/select.ts";
import { JOURNAL, readAlerts, readEvents, readLoopState, readWardenFiles } from "../read-journal.ts";
import { recordedSnapshots } from "../recovery/records.ts";
import { lastDayOf, readDeliveries, readRecentTraffic } from "../status/last-day.ts";
import { recordedStorage } from "../status/storage.ts";
import { wallsDownOf } from "../walls-down.ts";

/** All that the dashboard shows of one box. Most of its text is the box's own. */
export async function storyOf(engine: Engine, box: Box) {
  const { name } = box;
  const [installed, events, loop, alerts, deliveries, traffic, snapshots, proposals, storage, warden] =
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
      box.parts.warden === "running" ? within(5000, wardenStatus(engine, name)).catch(() => undefined) : undefined,
    ]);
  const sessions = sessionsIn(events, warden !== undefined);
  const latest = sessions.at(-1);
  const transcript = latest
    ? (await readWardenFiles(engine, name, [JOURNAL.transcript(latest.id)])).split("\n").slice(-40).join("\n")
    : "";
  return {
    box,
    installed,
    loop,
    alerts,
    deliveries,
    traffic,
    snapshots,
    storage,
    warden,
    sessions,
    transcript: entriesOf(journalEntrySchema, transcript),
    hosts: await sumByHost(paired(traffic.toReversed())),
    proposals: proposals.flatMap((proposal) => {
      const standing = installed && standingOf(proposal, installed.walls);
      return standing?.state === "open" ? [{ ...proposal, changes: standing.changes }] : [];
    }),
    wallsDown: (await wallsDownOf(engine, installed)).words,
    lastDay: lastDayOf(events, deliveries, Date.now()).words,
  };
}

export type Story = Awaited<ReturnType<typeof storyOf>>;
