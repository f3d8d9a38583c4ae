import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { CHANGES } from "../../box/activity.ts";
import { hasEngineStopped } from "../../box/control/engine-stopped.ts";
import { LABELS, ONE_SHOT_ROLE } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import { pickBoxImage } from "../../box/spec.ts";
import { hasPermit } from "../../kill/warden/permit-watch.ts";
import { errorMessage } from "../../lib/failure.ts";
import { withTimeout } from "../../lib/wait.ts";
import type { Installed } from "../../policy/installed.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import { createCheckpoints } from "../../undo/warden/checkpoints.ts";
import type { Warden } from "../../warden/context.ts";
import { boxContainer } from "../control/run-task.ts";
import { RECOVERY, type RecoveryRequest } from "../protocol.ts";
import { dueWork } from "../schedule.ts";
import { findUnfinishedRestore, mirrorNow, snapshotNow, upkeep } from "./backups.ts";
import { finishPending } from "./change.ts";
import { openRecovery, type RecoveryContext } from "./context.ts";
import { createJoinableChanges } from "./joinable-changes.ts";
import { installCarried } from "./rebuild.ts";
import { findReasonToReplace, repairSystem, replaceContainer } from "./renew.ts";
import { carryOut, cleanUpAfterCrash, progressReply } from "./requests.ts";

export type Recovery = Awaited<ReturnType<typeof startRecovery>>;

const LOOK_EVERY_MS = 60_000;
/** A wrecked box must not hold up its own restore. */
const LISTENERS_WITHIN_MS = 20_000;
const OUTDATED_ALERT = "container-outdated";

type Work<T> = (context: RecoveryContext) => Promise<T>;

const restoreKey = (snapshot: string, path: string) => `restore ${snapshot} ${path}`;

/** Two requests with one key ask for the same state. */
function keyOf(request: RecoveryRequest, installed: Installed): string | undefined {
  if (request.type === "restore") return restoreKey(request.snapshot, request.path);
  return request.type === "rebuild" ? `rebuild ${pickBoxImage(installed)}` : undefined;
}

export async function startRecovery({ supervisor, ...warden }: Warden, tasks: Queue) {
  const listeners: (() => Promise<void>)[] = [];
  const recovery = openRecovery(warden, {
    exclusively: supervisor.exclusively,
    bringUp: () => supervisor.bringUp(),
    stuckContainer: supervisor.stuckContainer,
    queue: () => tasks,
    beforeStop: () => withTimeout(LISTENERS_WITHIN_MS, Promise.allSettled(listeners.map((listener) => listener()))),
  });
  supervisor.holdWhile(({ byOwner }) => findUnfinishedRestore(recovery, byOwner));

  let doing: string | undefined;
  let holdSessions = (work: () => Promise<unknown>) => work();
  const newContext = async (progress: (text: string) => void = () => {}): Promise<RecoveryContext> => ({
    ...recovery,
    installed: await warden.installed(),
    progress,
  });
  /** Work in one queue takes turns. The mirror has its own, so that a long snapshot does not hold it up. */
  function queue() {
    const oneAtATime = pLimit(1);
    return <T>(work: Work<T>, progress?: (text: string) => void) =>
      oneAtATime(async () => work(await newContext(progress)));
  }
  const [inStoreQueue, inMirrorQueue] = [queue(), queue()];
  const withStore = <T>(what: string, work: Work<T>, progress?: (text: string) => void) =>
    inStoreQueue((context) => {
      doing = what;
      return work(context).finally(() => {
        doing = undefined;
      });
    }, progress);
  let changes: Promise<unknown> = Promise.resolve();
  const joinable = createJoinableChanges();
  // It takes the mirror's turn as well: a repository that is half restored must not be mirrored.
  function change<T>(what: string, work: Work<T>, key?: string, progress?: (text: string) => void): Promise<T> {
    const inTurn: Work<T> = (context) => inMirrorQueue(() => work(context));
    const result = joinable.start(key, (tell) => withStore(what, inTurn, tell), progress);
    changes = result.catch(() => {});
    return result;
  }
  const record = (what: string) => (error: unknown) =>
    void warden.journal.record({ type: "note", topic: "recovery", text: `${what} failed: ${errorMessage(error)}` });
  const isReady = () => hasPermit() && existsSync(PATHS.filledMark) && !findUnfinishedRestore(recovery);

  /** After an engine's restart the box is about to start, which would fail a snapshot that began before. */
  const onceBoxIsUp =
    <T>(work: Work<T>): Work<T> =>
    async (context) => {
      if (!(await boxContainer(context))?.isRunning) await supervisor.bringUp().catch(() => {});
      return work(context);
    };

  async function replaceIfNeeded(): Promise<void> {
    await changes;
    try {
      if (await findReasonToReplace(await newContext())) await change(CHANGES.replace, replaceContainer);
      warden.alerts.clear(OUTDATED_ALERT);
    } catch (error) {
      if (await hasEngineStopped(warden.engine)) return;
      const text = `The box needs a new container, and it could not be made: ${errorMessage(error)}`;
      warden.alerts.raise({ cause: OUTDATED_ALERT, text, next: "Try again with `walledbox start`." });
    }
  }

  /** A failure has raised its own alert. Each kind looks again when its turn comes, so that none is done twice. */
  async function doWhatIsDue(): Promise<void> {
    const isDue = (kind: keyof ReturnType<typeof dueWork>, { installed }: RecoveryContext) =>
      isReady() && dueWork(recovery.state(), installed.walls.backups, Date.now())[kind];
    const isExporting = async ({ engine, installed }: RecoveryContext) =>
      (await engine.box(installed.name).containers()).some(
        ({ status, labels }) => status === "running" && labels[LABELS.role] === "transfer",
      );
    const now = await newContext();
    if (recovery.state().container && (await findReasonToReplace(now)) === "lost") await replaceIfNeeded();
    const mirror: Work<unknown> = async (context) => isDue("mirror", context) && mirrorNow(context);
    const snapshot: Work<unknown> = async (context) => isDue("snapshot", context) && snapshotNow(context, "scheduled");
    const check: Work<unknown> = async (context) =>
      isDue("upkeep", context) && !(await isExporting(context)) && upkeep(context, false);
    if (isDue("mirror", now)) inMirrorQueue(mirror).catch(() => {});
    if (isDue("snapshot", now)) withStore("a snapshot", onceBoxIsUp(snapshot)).catch(() => {});
    if (isDue("upkeep", now)) withStore("a check", check).catch(() => {});
  }

  await cleanUpAfterCrash(await newContext(), [ONE_SHOT_ROLE]);
  const { pending, packagesToInstall } = recovery.state();
  if (pending || packagesToInstall?.length) {
    const resume = async (context: RecoveryContext) => {
      await supervisor.exclusively(() => finishPending(context));
      supervisor.checkSoon();
      await installCarried(context);
      await supervisor.bringUp().catch(() => {});
      return { snapshot: pending?.volumes?.snapshot, undo: pending?.undo };
    };
    const key = pending?.volumes && restoreKey(pending.volumes.snapshot.id, pending.volumes.path);
    const what = pending && !pending.packages ? CHANGES.resume : CHANGES.resumeRebuild;
    change(what, resume, key).catch(record("Finishing the last change"));
  }
  const look = () => doWhatIsDue().catch(record("The check for backups that are due"));
  const firstReplacement = replaceIfNeeded();
  void firstReplacement.then(look);
  supervisor.whenStuck(() => void firstReplacement.then(replaceIfNeeded));
  setInterval(look, LOOK_EVERY_MS);

  warden.serve(RECOVERY, async (request, reply) => {
    const work: Work<unknown> = (context) => carryOut(context, request);
    const progress = (text: string) => reply(progressReply(text));
    const isMirror = ["mirror", "dismiss-rewrite", "plan-undo", "plan-undo-task"].includes(request.type);
    if (isMirror) return (await inMirrorQueue(work, progress)) ?? null;
    const key = keyOf(request, await warden.installed());
    const joined = key && joinable.join(key, progress);
    if (joined) return joined;
    if (doing) progress(`Waiting for ${doing} to finish`);
    // It takes the store's turn as well: an undo and a snapshot would each end the other's pause.
    if (request.type === "undo") return holdSessions(() => withStore("an undo", () => inMirrorQueue(work, progress)));
    // Other tasks go on, but a snapshot must not see half of it.
    if (request.type === "undo-task" || request.type === "bring-back-task")
      return (await withStore("an undo", () => inMirrorQueue(work, progress))) ?? null;
    if (request.type === "restore" || request.type === "rebuild" || request.type === "adopt")
      return change(CHANGES[request.type], work, key, progress);
    if (request.type === "verify") return (await withStore("a check", work, progress)) ?? null;
    return (await withStore("a snapshot", onceBoxIsUp(work), progress)) ?? null;
  });
  return {
    status: () => ({ doing }),
    ...createCheckpoints({
      sync: (whenDue) =>
        inMirrorQueue(async (context) => {
          const orders = await whenDue();
          if (!isReady()) return false;
          return new Promise((resolve, reject) => mirrorNow(context, orders, () => resolve(true)).catch(reject));
        }),
      isChanging: () => Object.values(CHANGES).some((what) => what === doing),
    }),
    /** Gives the box a new container with the system of the last good snapshot. Resolves to whether it could. */
    renewSystem: () =>
      change(CHANGES.repair, repairSystem).catch((error) => record("Reinstalling the system")(error) ?? false),
    /** Makes the box's container again, with its layer, if it no longer fits what is installed. It never throws. */
    replaceOutdatedContainer: () => firstReplacement.then(replaceIfNeeded),
    /** `listener` is called, and waited for, just before the box is stopped for one of those. */
    beforeBoxStops: (listener: () => Promise<void>) => void listeners.push(listener),
    /** `hold` keeps sessions from starting during an undo. */
    holdSessionsWith(hold: typeof holdSessions): void {
      holdSessions = hold;
    },
  };
}
