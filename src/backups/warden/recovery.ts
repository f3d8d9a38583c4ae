import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { LABELS } from "../../box/names.ts";
import { hasPermit } from "../../kill/warden/permit-watch.ts";
import { messageOf } from "../../lib/failure.ts";
import type { Warden } from "../../warden/context.ts";
import type { Bench } from "../control/run-task.ts";
import { RECOVERY, type RecoveryStatus } from "../protocol.ts";
import { dueWork } from "../schedule.ts";
import { FILLED_RECORD } from "../state.ts";
import { mirrorNow, snapshotNow, unfinished, upkeep } from "./backups.ts";
import { finishPending } from "./change.ts";
import { openDesk } from "./context.ts";
import { installCarried } from "./rebuild.ts";
import { heal, misfit, refit } from "./renew.ts";
import { carryOut, clearUp, progressReply } from "./requests.ts";

export type Recovery = {
  status(): RecoveryStatus;
  /** Mirrors what a session committed. It never throws. */
  afterSession(): Promise<void>;
  /** Gives the box a new container with the system of the last good snapshot. Resolves to whether it could. */
  renewSystem(): Promise<boolean>;
  /** Makes the box's container again, with its layer, if it no longer fits what is installed. It never throws. */
  refit(): Promise<void>;

  /** `listener` is called just before the box is stopped for one of those. */
  beforeBoxStops(listener: () => void): void;
};

const LOOK_EVERY_MS = 60_000;
const REFIT_ALERT = "container-outdated";

type Work<T> = (bench: Bench) => Promise<T>;

export async function startRecovery({ keeper, ...warden }: Warden): Promise<Recovery> {
  const listeners: (() => void)[] = [];
  const desk = openDesk(warden, {
    exclusively: keeper.exclusively,
    bringUp: () => keeper.bringUp(),
    beforeStop: () => {
      for (const listener of listeners) listener();
    },
  });
  keeper.holdWhile(() => desk.state().pending && unfinished(desk));

  let doing: string | undefined;
  const benchFor = async (progress: (text: string) => void = () => {}): Promise<Bench> => ({
    engine: warden.engine,
    installed: await warden.installed(),
    progress,
  });
  /** Work in one lane takes turns. The mirror has its own, so that a long snapshot does not hold it up. */
  function lane() {
    const oneAtATime = pLimit(1);
    return <T>(work: Work<T>, progress?: (text: string) => void) =>
      oneAtATime(async () => work(await benchFor(progress)));
  }
  const [inStoreLane, inMirrorLane] = [lane(), lane()];
  const withStore = <T>(what: string, work: Work<T>, progress?: (text: string) => void) =>
    inStoreLane((bench) => {
      doing = what;
      return work(bench).finally(() => {
        doing = undefined;
      });
    }, progress);
  let changes: Promise<unknown> = Promise.resolve();
  // It takes the mirror's turn as well: a repository that is half restored must not be mirrored.
  function change<T>(what: string, work: Work<T>, progress?: (text: string) => void): Promise<T> {
    const result = withStore(what, (bench) => inMirrorLane(() => work(bench)), progress);
    changes = result.catch(() => {});
    return result;
  }
  const record = (what: string) => (error: unknown) =>
    void warden.journal.record({ type: "note", topic: "recovery", text: `${what} failed: ${messageOf(error)}` });
  const isReady = () => hasPermit() && existsSync(FILLED_RECORD) && !desk.state().pending;

  async function refitIfNeeded(): Promise<void> {
    await changes;
    try {
      if (await misfit(desk, await benchFor())) await change("a new container", (bench) => refit(desk, bench));
      warden.alerts.clear(REFIT_ALERT);
    } catch (error) {
      const text = `The box needs a new container, and it could not be made: ${messageOf(error)}`;
      warden.alerts.raise({ cause: REFIT_ALERT, text, next: "Try again with `walledbox start`." });
    }
  }

  /** A failure has raised its own alert. Each kind looks again when its turn comes, so that none is done twice. */
  async function doWhatIsDue(): Promise<void> {
    const isDue = (kind: keyof ReturnType<typeof dueWork>, { installed }: Bench) =>
      isReady() && dueWork(desk.state(), installed.walls.backups, Date.now())[kind];
    const isExporting = async ({ engine, installed }: Bench) =>
      (await engine.box(installed.name).containers()).some(
        ({ status, labels }) => status === "running" && labels[LABELS.role] === "transfer",
      );
    const now = await benchFor();
    if (desk.state().container && (await misfit(desk, now)) === "lost") await refitIfNeeded();
    const jobs = [
      isDue("mirror", now) && inMirrorLane(async (bench) => isDue("mirror", bench) && mirrorNow(desk, bench)),
      isDue("snapshot", now) &&
        withStore("a snapshot", async (bench) => isDue("snapshot", bench) && snapshotNow(desk, bench, "scheduled")),
      isDue("upkeep", now) &&
        withStore(
          "a check",
          async (bench) => isDue("upkeep", bench) && !(await isExporting(bench)) && upkeep(desk, bench, false),
        ),
    ];
    for (const job of jobs) if (job) job.catch(() => {});
  }

  await clearUp(desk, await benchFor(), ["errand"]);
  if (desk.state().pending || desk.state().packagesToInstall?.length) {
    const resume = async (bench: Bench) => {
      await keeper.exclusively(() => finishPending(desk, bench));
      keeper.nudge();
      await installCarried(desk, bench);
    };
    change("the rest of a restore", resume).catch(record("Finishing the last change"));
  }
  const look = () => doWhatIsDue().catch(record("The check for backups that are due"));
  const firstRefit = refitIfNeeded();
  void firstRefit.then(look);
  setInterval(look, LOOK_EVERY_MS);

  warden.serve(RECOVERY, async (request, reply) => {
    const work: Work<unknown> = (bench) => carryOut(desk, bench, request);
    const progress = (text: string) => reply(progressReply(text));
    const isMirror = request.type === "mirror" || request.type === "dismiss-rewrite";
    if (doing && !isMirror) progress(`Waiting for ${doing} to finish`);
    const isChange = ["restore", "rebuild", "adopt"].includes(request.type);
    const what = isChange ? `a ${request.type}` : request.type === "verify" ? "a check" : "a snapshot";
    const value = await (isMirror
      ? inMirrorLane(work, progress)
      : (isChange ? change : withStore)(what, work, progress));
    return value ?? null;
  });
  return {
    status: () => ({ doing }),
    afterSession: () =>
      inMirrorLane(async (bench) => void (isReady() && (await mirrorNow(desk, bench)))).catch(() => {}),
    renewSystem: () =>
      change("a repair", (bench) => heal(desk, bench)).catch(
        (error) => record("Reinstalling the system")(error) ?? false,
      ),
    refit: () => firstRefit.then(refitIfNeeded),

    beforeBoxStops: (listener) => void listeners.push(listener),
  };
}
