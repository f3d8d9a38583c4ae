import { startRuns } from "../audit/warden/runs.ts";
import { startRecovery } from "../backups/warden/recovery.ts";
import { boxFilter, LABELS } from "../box/names.ts";
import { PATHS } from "../box/paths.ts";
import { outOfMemoryNotes } from "../box/warden/out-of-memory.ts";
import { lastTally } from "../box/warden/shutdown.ts";
import { createKeeper } from "../box/warden/supervisor.ts";
import { startCanary } from "../check/warden/canary.ts";
import { readInstalled } from "../config/read-installed.ts";
import { connectEngine, type Engine } from "../engine/client.ts";
import { askGateToSend } from "../heartbeat/warden/gate-request.ts";
import { startHeartbeat } from "../heartbeat/warden/heartbeat.ts";
import { openOutbox } from "../heartbeat/warden/outbox.ts";
import { openAlerts } from "../journal/alerts.ts";
import { openJournal } from "../journal/journal.ts";
import { watchPermit } from "../kill/warden/permit-watch.ts";
import { Failure } from "../lib/failure.ts";
import type { Damage } from "../lib/record.ts";
import { watchAttempts } from "../network/warden/blocked-attempts.ts";
import { openProposals } from "../proposals/warden/proposals.ts";
import { startLoop } from "../sessions/warden/loop/loop.ts";
import { startStorageWatch } from "../storage/warden/watch.ts";
import type { Warden } from "./context.ts";
import { type Handler, serveControl } from "./control.ts";
import { watchGateRecords } from "./gate-records.ts";
import { guardRecords, type RecordGuard } from "./unreadable-records.ts";

/** In case an event is missed. */
const LOOK_EVERY_MS = 30_000;

/** The warden is crash-only: on any error it ends, and the engine starts it again. */
export async function main(): Promise<void> {
  let beforeEnd = async () => {};
  // As process 1 it would otherwise ignore the signal.
  process.on("SIGTERM", () => beforeEnd().finally(() => process.exit(0)));

  const engine = await connectEngine({ host: `unix://${PATHS.engineSocket}` });
  // Not from the installed walls, which may be damaged.
  const name = process.env.WALLEDBOX_BOX_NAME ?? "";
  if ((await engine.volumes.list(boxFilter(name))).length === 0)
    throw new Error("The engine at the warden's socket lacks this box.");

  const guard = guardRecords(engine, name);
  const started = startParts(engine, name, guard);
  serveControl(PATHS.wardenControl, async (request, reply) => {
    guard.refuseWhileHeld();
    return (await started)(request, reply);
  });
  beforeEnd = () => lastTally({ engine, installed: async () => readInstalled() });
  await started.catch(guard.holdForGood);
}

/** Gives the function that answers the CLI. */
async function startParts(engine: Engine, name: string, { installed, alertThrough }: RecordGuard): Promise<Handler> {
  // Alerts go out through the outbox, so its own damage is reported once they are open.
  const outboxDamage: Damage[] = [];
  const outbox = openOutbox(PATHS.journal, askGateToSend, (damage) => outboxDamage.push(damage));
  const journal = outbox.watching(openJournal(PATHS.journal));
  journal.record({ type: "warden-started" });
  await watchPermit(engine, name, journal);
  const keeper = createKeeper(engine, installed, journal);
  const warden = { engine, installed, journal, alerts: openAlerts(PATHS.journal, journal), keeper };
  outboxDamage.forEach(warden.alerts.reportDamage);
  alertThrough(warden.alerts);
  await installed();
  const [storage, recovery] = await Promise.all([startStorageWatch(warden), startRecovery(warden)]);
  const proposals = await openProposals(warden);
  const loop = await startLoop(warden, { storage, recovery, proposals });
  const runs = startRuns(warden, { loop, storage });
  const heartbeat = startHeartbeat(warden, loop.status);

  watchAttempts(engine, installed);
  startCanary(warden);
  const askGate = watchGateRecords(warden.alerts);
  void followContainers(warden, name);

  return async (request, reply) => {
    switch (request.type) {
      case "hello":
        if ((await engine.facts()).id === request.engineId) return;
        throw new Failure("The socket that the warden was given belongs to another engine.");
      case "bring-up":
        await recovery.refit();
        return keeper.bringUp((event) => reply({ type: "step", event }));
      case "status": {
        const gate = await askGate();
        const wired = keeper.fault() === undefined && (gate?.wired || gate?.logins.isNative || false);
        const duties = {
          loop: loop.status(),
          storage: storage.status(),
          recovery: recovery.status(),
          run: runs.status(),
        };
        return reply({ type: "status", wired, logins: gate?.logins, fault: keeper.fault(), ...duties });
      }
      case "heartbeat":
        return heartbeat.handle(request.request, reply);
      case "loop":
        return loop.handle(request.request, reply);
      case "proposals":
        return proposals.handle(request.request);
      case "runs":
        return runs.handle(request.request, reply);
      case "storage":
        return storage.handle(request.request, reply);
      case "recovery":
        return recovery.handle(request.request, reply);
    }
  };
}

async function followContainers({ engine, installed, journal, keeper }: Warden, name: string): Promise<never> {
  const events = await engine.watchContainers(boxFilter(name));
  keeper.nudge();
  setInterval(keeper.nudge, LOOK_EVERY_MS);
  const noteOutOfMemory = outOfMemoryNotes(journal, installed);
  for await (const { action, labels } of events) {
    if (action === "oom") await noteOutOfMemory(labels[LABELS.role]);
    else if (["box", "gate", "relay"].includes(labels[LABELS.role] ?? "")) keeper.nudge();
  }
  throw new Error("The engine closed its stream of events.");
}
