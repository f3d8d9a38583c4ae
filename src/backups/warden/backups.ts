// Each kind of backup, with its record and its alert.

import { reportOf } from "../../box/step-event.ts";
import { Failure, messageOf } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { storageBounds } from "../../storage/settings.ts";
import { saveImage } from "../control/images.ts";
import { type Bench, runTask } from "../control/run-task.ts";
import { takeSnapshot } from "../control/take-snapshot.ts";
import { type MirrorReport, mirrorReportSchema } from "../mirror-state.ts";
import { expiredSnapshots } from "../schedule.ts";
import { findSnapshot, type Reason, type Snapshot } from "../snapshot.ts";
import { type Desk, isImageSaved, ownSnapshots } from "./context.ts";

export const REWRITE_ALERT = "history-rewritten";
const MIRROR_WITHIN_MS = 20 * 60_000;
/** Each day's check reads this part of the data, so a week reads it all. */
const CHECK_SHARES = 7;

const FAILED = {
  snapshot: { text: "A snapshot failed", next: "Try again with `walledbox snapshot`." },
  mirror: { text: "The git history could not be mirrored", next: "Try again with `walledbox mirror sync`." },
  upkeep: { text: "The check of the snapshots failed", next: "Check again with `walledbox snapshots verify`." },
};

async function attempted<T>(desk: Desk, kind: keyof typeof FAILED, work: () => Promise<T>): Promise<T> {
  const cause = `${kind}-failed`;
  try {
    const result = await work();
    desk.remember({ [kind]: { at: new Date().toISOString() } });
    desk.alerts.clear(cause);
    return result;
  } catch (error) {
    const failure = { ...reportOf(error), cause: shortened(messageOf(error), 500) };
    desk.remember({ [kind]: { at: new Date().toISOString(), failure } });
    desk.alerts.raise({
      cause,
      text: `${FAILED[kind].text}: ${failure.cause}`,
      next: failure.next ?? FAILED[kind].next,
    });
    throw error;
  }
}

export function boxContainer({ engine, installed }: Bench) {
  return engine.box(installed.name).state();
}

export function refuseWhilePending(desk: Desk): void {
  if (desk.state().pending) throw unfinished(desk);
}

export function unfinished(desk: Desk): Failure {
  const { volumes, undo } = desk.state().pending ?? {};
  const id = volumes?.snapshot.id ?? undo ?? "ID";
  return new Failure("A restore is not finished, so the box stays stopped.", {
    next: `Finish it with \`walledbox restore ${id}\`${undo && undo !== id ? `, or go back with \`walledbox restore ${undo}\`` : ""}.`,
  });
}

export function snapshotNow(desk: Desk, bench: Bench, reason: Reason, works?: boolean): Promise<Snapshot> {
  // The daily upkeep is counted from the first attempt, since even one that fails leaves something to tidy.
  if (!desk.state().upkeep) desk.remember({ upkeep: { at: new Date().toISOString() } });
  return attempted(desk, "snapshot", async () => {
    const snapshot = await takeSnapshot(bench, { reason, works, parent: ownSnapshots(desk).at(-1) });
    if (!desk.state().container) desk.remember({ container: (await boxContainer(bench))?.id });
    desk.journal.record({ type: "note", topic: "snapshot", text: `Took the snapshot ${snapshot.id}.` });
    return snapshot;
  });
}

/** `isWhole` reads all the data and drops nothing. Otherwise it is the day's round. */
export function upkeep(desk: Desk, bench: Bench, isWhole: boolean): Promise<void> {
  return attempted(desk, "upkeep", async () => {
    const { checks } = desk.state();
    bench.progress("Checking the snapshots");
    const checking = runTask(bench, {
      type: "verify",
      share: isWhole ? "1/1" : `${(checks % CHECK_SHARES) + 1}/${CHECK_SHARES}`,
    });
    // A damaged store must still be bounded, and is mended as its damaged snapshots expire.
    await checking.catch(() => {});
    if (!isWhole) {
      const expired = expiredSnapshots(ownSnapshots(desk), bench.installed.walls.backups.keep_days, Date.now());
      await runTask(bench, { type: "tidy", drop: expired.map(({ id }) => id) }).finally(() => checking);
    }
    await checking;
    desk.remember({ checks: checks + 1 });
  });
}

export async function prepareExport(desk: Desk, bench: Bench, typed: string | undefined): Promise<Snapshot> {
  if (!typed) refuseWhilePending(desk);
  const chosen = typed ? findSnapshot(ownSnapshots(desk), typed) : await snapshotNow(desk, bench, "export");
  const images = new Set(ownSnapshots(desk).flatMap(({ image, layer }) => (layer ? [image] : [])));
  for (const image of images) {
    const isSaved = isImageSaved(image) || (await saveImage(bench, image, await boxContainer(bench)));
    if (!isSaved && image === chosen.image) {
      throw new Failure(`The image that the snapshot ${chosen.id} is based on was removed from the engine.`, {
        next: "Export a newer snapshot.",
      });
    }
  }
  return chosen;
}

function alertOnRewrite(desk: Desk, report: MirrorReport, before: MirrorReport | undefined): void {
  const branch = report.defaultBranch ?? "";
  const short = (ref: string) => shortened(ref.replace("refs/heads/", ""), 200);
  const rewrite = report.rewritten.find(({ ref, isNew }) => ref === branch && isNew);
  const isNewlyDeleted = report.deleted.includes(branch) && !before?.deleted.includes(branch);
  if (!rewrite && !isNewlyDeleted) return;
  const kept = rewrite ? `, and has the new tip as ${short(rewrite.keptAs)}` : "";
  desk.alerts.clear(REWRITE_ALERT);
  desk.alerts.raise({
    cause: REWRITE_ALERT,
    text: `The default branch, ${short(branch)}, was ${rewrite ? "rewritten" : "deleted"} in the box. The mirror keeps its old history${kept}.`,
    next: "Look at it with `walledbox pull`, then clear this with `walledbox mirror dismiss`.",
  });
}

export function mirrorNow(desk: Desk, bench: Bench): Promise<MirrorReport> {
  return attempted(desk, "mirror", async () => {
    bench.progress("Copying the history");
    const bounds = storageBounds(bench.installed.walls.storage);
    const signal = AbortSignal.timeout(MIRROR_WITHIN_MS);
    const report = mirrorReportSchema.parse(await runTask(bench, { type: "mirror", ...bounds }, { signal }));
    alertOnRewrite(desk, report, desk.state().mirrored?.report);
    desk.remember({ mirrored: { at: new Date().toISOString(), report } });
    if (report.refused.length === 0) return report;
    throw new Failure(`Some refs have objects that are missing or fail git's checks: ${report.refused.join(", ")}.`, {
      next: "All the others were mirrored. Run `git fsck` in the box.",
    });
  });
}
