import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { LABELS, ONE_SHOT_ROLE } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import { hasPermit } from "../../kill/warden/permit-watch.ts";
import { errorMessage } from "../../lib/failure.ts";
import type { Warden } from "../../warden/context.ts";
import { RECOVERY } from "../protocol.ts";
import { dueWork } from "../schedule.ts";
import { findUnfinishedRestore, mirrorNow, snapshotNow, upkeep } from "./backups.ts";
import { finishPending } from "./change.ts";
import { openRecovery, type RecoveryContext } from "./context.ts";
import { installCarried } from "./rebuild.ts";
import { findReasonToReplace, repairSystem, replaceContainer } from "./renew.ts";
import { carryOut, clearUp, progressReply } from "./requests.ts";

export type Recovery = Awaited<ReturnType<typeof startRecovery>>;

const LOOK_EVERY_MS = 60_000;
const OUTDATED_ALERT = "container-outdated";

type Work<T> = (context: RecoveryContext) => Promise<T>;

export async function startRecovery({ supervisor, ...warden }: Warden) {
  const listeners: (() => void)[] = [];
  const recovery = openRecovery(warden, {
    exclusively: supervisor.exclusively,
    bringUp: () => supervisor.bringUp(),
    beforeStop: () => {
      for (const listener of listeners) listener();
    },
  });
  supervisor.holdWhile(({ byOwner }) => findUnfinishedRestore(recovery, byOwner));

  let doing: string | undefined;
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
  // It takes the mirror's turn as well: a repository that is half restored must not be mirrored.
  function change<T>(what: string, work: Work<T>, progress?: (text: string) => void): Promise<T> {
    const result = withStore(what, (context) => inMirrorQueue(() => work(context)), progress);
    changes = result.catch(() => {});
    return result;
  }
  const record = (what: string) => (error: unknown) =>
    void warden.journal.record({ type: "note", topic: "recovery", text: `${what} failed: ${errorMessage(error)}` });
  const isReady = () => hasPermit() && existsSync(PATHS.filledMark) && !findUnfinishedRestore(recovery);

  async function replaceIfNeeded(): Promise<void> {
    await changes;
    try {
      if (await findReasonToReplace(await newContext())) await change("a new container", replaceContainer);
      warden.alerts.clear(OUTDATED_ALERT);
    } catch (error) {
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
    if (isDue("snapshot", now)) withStore("a snapshot", snapshot).catch(() => {});
    if (isDue("upkeep", now)) withStore("a check", check).catch(() => {});
  }

  await clearUp(await newContext(), [ONE_SHOT_ROLE]);
  if (recovery.state().pending || recovery.state().packagesToInstall?.length) {
    const resume = async (context: RecoveryContext) => {
      await supervisor.exclusively(() => finishPending(context));
      supervisor.checkSoon();
      await installCarried(context);
    };
    change("the rest of a restore", resume).catch(record("Finishing the last change"));
  }
  const look = () => doWhatIsDue().catch(record("The check for backups that are due"));
  const firstReplacement = replaceIfNeeded();
  void firstReplacement.then(look);
  setInterval(look, LOOK_EVERY_MS);

  warden.serve(RECOVERY, async (request, reply) => {
    const work: Work<unknown> = (context) => carryOut(context, request);
    const progress = (text: string) => reply(progressReply(text));
    const isMirror = request.type === "mirror" || request.type === "dismiss-rewrite";
    if (doing && !isMirror) progress(`Waiting for ${doing} to finish`);
    const isChange = ["restore", "rebuild", "adopt"].includes(request.type);
    const what = isChange ? `a ${request.type}` : request.type === "verify" ? "a check" : "a snapshot";
    const inTurn = isChange ? change : withStore;
    return (await (isMirror ? inMirrorQueue(work, progress) : inTurn(what, work, progress))) ?? null;
  });
  return {
    status: () => ({ doing }),
    /** Mirrors what a session committed. It never throws. */
    afterSession: () =>
      inMirrorQueue(async (context) => void (isReady() && (await mirrorNow(context)))).catch(() => {}),
    /** Gives the box a new container with the system of the last good snapshot. Resolves to whether it could. */
    renewSystem: () =>
      change("a repair", repairSystem).catch((error) => record("Reinstalling the system")(error) ?? false),
    /** Makes the box's container again, with its layer, if it no longer fits what is installed. It never throws. */
    replaceOutdatedContainer: () => firstReplacement.then(replaceIfNeeded),
    /** `listener` is called just before the box is stopped for one of those. */
    beforeBoxStops: (listener: () => void) => void listeners.push(listener),
  };
}
