import { startRuns } from "../audit/warden/runs.ts";
import { startRecovery } from "../backups/warden/recovery.ts";
import { boxFilter } from "../box/names.ts";
import { PATHS } from "../box/paths.ts";
import { followEvents } from "../box/warden/follow-events.ts";
import { serveBox } from "../box/warden/methods.ts";
import { createSupervisor } from "../box/warden/supervisor.ts";
import { startDailyCheck } from "../check/warden/daily-check.ts";
import { readInstalled } from "../config/read-installed.ts";
import { keepSidecar } from "../containers/warden/sidecar.ts";
import { connectEngine, type Engine } from "../engine/client.ts";
import { startHeartbeat } from "../heartbeat/warden/heartbeat.ts";
import { openAlertsWithWebhook } from "../heartbeat/warden/outbox.ts";
import { openJournal } from "../journal/journal.ts";
import { watchPermit } from "../kill/warden/permit-watch.ts";
import { type Handler, implement } from "../lib/rpc.ts";
import { withTimeout } from "../lib/wait.ts";
import { logLastAttempts, serveAttempts } from "../network/warden/blocked-attempts.ts";
import { followEngineNetworks } from "../network/warden/engine-networks.ts";
import { startProposals } from "../proposals/warden/proposals.ts";
import { servePush } from "../push/warden/serve-push.ts";
import { serveSecretsTrust } from "../secrets/warden/trust.ts";
import { startLoop } from "../sessions/warden/loop/loop.ts";
import { serveSetup } from "../setup/warden/serve-setup.ts";
import { startStorageWatch } from "../storage/warden/watch.ts";
import { startRunner } from "../tasks/warden/runner/runner.ts";
import { openTasks, startTasks } from "../tasks/warden/start.ts";
import type { Warden } from "./context.ts";
import { watchGateRecords } from "./gate-records.ts";
import { type Reply, serveControl } from "./rpc-server.ts";
import { guardRecords, type RecordGuard } from "./unreadable-records.ts";

/** The engine kills it after ten seconds. */
const END_WITHIN_MS = 8000;

type LastWork = () => Promise<unknown>;

/** The warden is crash-only: on any error it ends, and the engine starts it again. */
export async function main(): Promise<void> {
  const beforeEnd: LastWork[] = [];
  // As process 1 it would otherwise ignore the signal.
  process.on("SIGTERM", async () => {
    await withTimeout(END_WITHIN_MS, Promise.allSettled(beforeEnd.map((work) => work())));
    process.exit(0);
  });

  const engine = await connectEngine({ host: `unix://${PATHS.engineSocket}` });
  // Not from the installed walls, which may be damaged.
  const name = process.env.WALLEDBOX_BOX_NAME ?? "";
  if ((await engine.volumes.list(boxFilter(name))).length === 0)
    throw new Error("The engine that the warden is connected to does not have this box.");

  const guard = guardRecords(engine, name);
  const started = startParts(engine, name, guard, beforeEnd);
  serveControl(PATHS.wardenControl, () => {
    guard.refuseWhileHeld();
    return started;
  });
  beforeEnd.push(() => logLastAttempts({ engine, installed: async () => readInstalled() }));
  await started.catch(guard.holdForGood);
}

/** Starts each feature's part of the warden, and gives the methods that they serve. */
async function startParts(
  engine: Engine,
  name: string,
  { installed, alertThrough }: RecordGuard,
  beforeEnd: LastWork[],
) {
  const { journal, alerts } = openAlertsWithWebhook(openJournal(PATHS.journal));
  journal.record({ type: "warden-started" });
  await watchPermit(engine, name, journal);
  const handlers: Handler<Reply>[] = [];
  const warden: Warden = {
    engine,
    installed,
    journal,
    alerts,
    supervisor: createSupervisor(engine, installed, journal),
    serve: (method, run) => handlers.push(implement(method, run)),
    mailReaders: [],
  };
  alertThrough(alerts);
  await installed();

  const tasks = openTasks(warden);
  const [storage, recovery] = await Promise.all([startStorageWatch(warden), startRecovery(warden, tasks.queue)]);
  await startProposals(warden);
  const loop = await startLoop(warden, { storage, recovery }, (access) => startRunner(warden, tasks, access));
  beforeEnd.push(loop.closeBeforeEnd);
  recovery.holdSessionsWith(loop.holdSessions);
  startTasks(warden, tasks.queue, loop);
  const runs = startRuns(warden, { loop, storage, queue: tasks.queue });
  servePush(warden, loop);
  startHeartbeat(warden, loop.status);
  startDailyCheck(warden);
  serveAttempts(warden);
  serveSetup(warden);
  serveSecretsTrust(warden);
  keepSidecar(warden);
  followEngineNetworks(warden);
  serveBox(warden, {
    gateStatus: watchGateRecords(alerts),
    beforeBringUp: recovery.replaceOutdatedContainer,
    status: () => ({ loop: loop.status(), storage: storage.status(), recovery: recovery.status(), run: runs.status() }),
  });
  void followEvents(warden, name);
  return handlers;
}
