// Each kind of backup, with its record and its alert.

import { existsSync, rmSync } from "node:fs";
import { hasEngineStopped } from "../../box/control/engine-stopped.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { shortened } from "../../lib/plain-text.ts";
import { readStoredText } from "../../lib/state-file.ts";
import { STORAGE_FILE, storageRecord } from "../../storage/protocol.ts";
import { storageBounds } from "../../storage/settings.ts";
import type { CheckpointOrder } from "../../undo/checkpoint-id.ts";
import { saveImage } from "../control/images.ts";
import { boxContainer, runTask } from "../control/run-task.ts";
import { takeSnapshot } from "../control/take-snapshot.ts";
import { type MirrorReport, mirrorReportSchema } from "../protocol.ts";
import { expiredSnapshots } from "../schedule.ts";
import { findSnapshot, type Reason, type Snapshot } from "../snapshot.ts";
import { PENDING_MARK } from "../state.ts";
import { ownSnapshots, type RecoveryContext } from "./context.ts";

export const REWRITE_ALERT = "history-rewritten";
const MIRROR_WITHIN_MS = 20 * 60_000;
/** Each day's check reads this part of the data, so a week reads it all. */
const CHECK_SHARES = 7;

const FAILED = {
  snapshot: { text: "A snapshot failed", next: "Try again with `walledbox snapshot`." },
  mirror: { text: "The git history could not be mirrored", next: "Try again with `walledbox mirror sync`." },
  upkeep: { text: "The check of the snapshots failed", next: "Check again with `walledbox snapshots verify`." },
};

async function attempted<T>(context: RecoveryContext, kind: keyof typeof FAILED, work: () => Promise<T>): Promise<T> {
  const cause = `${kind}-failed`;
  try {
    const result = await work();
    context.remember({ [kind]: { at: new Date().toISOString() } });
    context.alerts.clear(cause);
    return result;
  } catch (error) {
    // The warden ends with its engine, and the work is still due when both are back.
    if (await hasEngineStopped(context.engine)) throw error;
    const failure = { ...serializeFailure(error), cause: shortened(errorMessage(error), 500) };
    context.remember({ [kind]: { at: new Date().toISOString(), failure } });
    const { text, next } = FAILED[kind];
    context.alerts.raise({ cause, text: `${text}: ${failure.cause}`, next: failure.next ?? next });
    throw error;
  }
}

export function refuseWhilePending(context: RecoveryContext): void {
  if (context.state().pending) throw unfinished(context);
}

export function unfinished(context: Pick<RecoveryContext, "state">): Failure {
  const { volumes, undo } = context.state().pending ?? {};
  const id = volumes?.snapshot.id ?? undo ?? "ID";
  return new Failure("A restore is not finished, so the box stays stopped.", {
    next: `Finish it with \`walledbox restore ${id}\`${undo && undo !== id ? `, or go back with \`walledbox restore ${undo}\`` : ""}.`,
  });
}

/** Why the box must stay stopped, if it must. Where the restore's record was lost, the owner may start it as it is. */
export function findUnfinishedRestore(context: Pick<RecoveryContext, "state">, byOwner = false): Failure | undefined {
  if (context.state().pending) return unfinished(context);
  if (byOwner) rmSync(PENDING_MARK, { force: true });
  if (!existsSync(PENDING_MARK)) return undefined;
  return new Failure("A restore was interrupted and its record was lost, so the box stays stopped.", {
    next: "Run `walledbox restore` again, or start the box as it is with `walledbox start`.",
  });
}

/** The folder of the box's layer, if the engine tells it now or told it earlier. */
export async function locateLayer(context: RecoveryContext): Promise<string | undefined> {
  const { engine, installed } = context;
  const measured = orElse(() => storageRecord.parse(readStoredText(STORAGE_FILE) ?? "").measurement, undefined);
  const id = (await boxContainer(context))?.id;
  const known = [context.state().layerFolder, measured?.layerFolder].find((folder) => folder?.container === id);
  const layerFolder = await engine
    .box(installed.name)
    .findLayerFolder(installed.image, known)
    .catch(() => undefined);
  if (layerFolder && layerFolder.path !== context.state().layerFolder?.path) context.remember({ layerFolder });
  return layerFolder?.path;
}

export function snapshotNow(context: RecoveryContext, reason: Reason, works?: boolean): Promise<Snapshot> {
  // The daily upkeep is counted from the first attempt, since even one that fails leaves something to tidy.
  if (!context.state().upkeep) context.remember({ upkeep: { at: new Date().toISOString() } });
  return attempted(context, "snapshot", async () => {
    const [parent, layerFolder] = [ownSnapshots(context).at(-1), await locateLayer(context)];
    const snapshot = await takeSnapshot(context, {
      reason,
      works,
      parent,
      layerFolder,
      answers: context.folderAnswers,
    });
    if (!context.state().container) context.remember({ container: (await boxContainer(context))?.id });
    context.journal.record({ type: "note", topic: "snapshot", text: `Took the snapshot ${snapshot.id}.` });
    return snapshot;
  });
}

/** `isWhole` reads all the data and drops nothing. Otherwise it is the day's round. */
export function upkeep(context: RecoveryContext, isWhole: boolean): Promise<void> {
  return attempted(context, "upkeep", async () => {
    const { checks } = context.state();
    context.progress("Checking the snapshots");
    const share = isWhole ? "1/1" : `${(checks % CHECK_SHARES) + 1}/${CHECK_SHARES}`;
    const checking = runTask(context, { type: "verify", share });
    // A damaged store must still be bounded, and is repaired as its damaged snapshots expire.
    await checking.catch(() => {});
    if (!isWhole) {
      const expired = expiredSnapshots(ownSnapshots(context), context.installed.walls.backups.keep_days, Date.now());
      await runTask(context, { type: "tidy", drop: expired.map(({ id }) => id) }).finally(() => checking);
    }
    await checking;
    context.remember({ checks: checks + 1 });
  });
}

export async function prepareExport(context: RecoveryContext, typed: string | undefined): Promise<Snapshot> {
  if (!typed) refuseWhilePending(context);
  const chosen = typed ? findSnapshot(ownSnapshots(context), typed) : await snapshotNow(context, "export");
  const images = new Set(ownSnapshots(context).flatMap(({ image, layer }) => (layer ? [image] : [])));
  for (const image of images) {
    const isSaved = await saveImage(context, image);
    if (!isSaved && image === chosen.image) {
      throw new Failure(`The image that the snapshot ${chosen.id} is based on was removed from the engine.`, {
        next: "Export a newer snapshot.",
      });
    }
  }
  return chosen;
}

function alertOnRewrite(context: RecoveryContext, report: MirrorReport, before: MirrorReport | undefined): void {
  const branch = report.defaultBranch ?? "";
  const short = (ref: string) => shortened(ref.replace("refs/heads/", ""), 200);
  const rewrite = report.rewritten.find(({ ref, isNew }) => ref === branch && isNew);
  const isNewlyDeleted = report.deleted.includes(branch) && !before?.deleted.includes(branch);
  if (!rewrite && !isNewlyDeleted) return;
  context.alerts.clear(REWRITE_ALERT);
  context.alerts.raise({
    cause: REWRITE_ALERT,
    text: `The default branch, ${short(branch)}, was ${rewrite ? "rewritten" : "deleted"} in the box. The mirror keeps its old history.`,
    next: "`walledbox pull` fetches that under a name with a date. Then clear this with `walledbox mirror dismiss`.",
  });
}

export async function copyToMirror(context: RecoveryContext, checkpoints?: CheckpointOrder[]) {
  context.progress("Copying the history");
  const bounds = storageBounds(context.installed.walls.storage);
  const signal = AbortSignal.timeout(MIRROR_WITHIN_MS);
  const result = await runTask(context, { type: "mirror", ...bounds, checkpoints }, { signal });
  const report = mirrorReportSchema.parse(result);
  if (!context.state().isUndoUnmirrored) alertOnRewrite(context, report, context.state().mirrored?.report);
  context.remember({ mirrored: { at: new Date().toISOString(), report }, isUndoUnmirrored: undefined });
  return report;
}

/** `onCopied` is called once the checkpoints are stored, which they are even if some refs were refused. */
export function mirrorNow(
  context: RecoveryContext,
  checkpoints?: CheckpointOrder[],
  onCopied = () => {},
): Promise<MirrorReport> {
  return attempted(context, "mirror", async () => {
    const report = await copyToMirror(context, checkpoints);
    onCopied();
    if (report.refused.length === 0) return report;
    throw new Failure(`Some refs have objects that are missing or fail git's checks: ${report.refused.join(", ")}.`, {
      next: "All the others were mirrored. Run `git fsck` in the box.",
    });
  });
}
