// New containers that the warden makes of its own accord. No data is rolled back by any of them.

import { boxSpecFor } from "../../box/control/bring-up.ts";
import { hasWaivedCap } from "../../box/control/caps.ts";
import { LABELS } from "../../box/names.ts";
import { pickBoxImage } from "../../box/spec.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { provideImage } from "../control/images.ts";
import { boxContainer } from "../control/run-task.ts";
import { type LayerPart, stageContainer } from "../control/stage-container.ts";
import { systemWorks } from "../control/system-check.ts";
import type { Snapshot } from "../snapshot.ts";
import { refuseWhilePending } from "./backups.ts";
import { changeBox } from "./change.ts";
import { ownSnapshots, type RecoveryContext } from "./context.ts";
import { describeWayBack, stageWhole } from "./restore.ts";

async function renewFrom(context: RecoveryContext, good: Snapshot | undefined): Promise<boolean> {
  await changeBox(context, "repair", async (wreck) => {
    const parts: LayerPart[] = [];
    if (good) parts.push({ snapshot: good, selection: { part: "system" } });
    if (wreck) parts.push({ snapshot: wreck, selection: { part: "data" } });
    const base = good ?? (wreck?.layer ? wreck : undefined);
    const image = base ? await provideImage(context, base.image) : pickBoxImage(context.installed);
    const source = good ? `from the snapshot ${good.id} of ${shortTime(good.time)} UTC` : "from the image";
    return {
      container: await stageContainer(context, { image, parts }),
      note:
        `Sessions could not run, so /usr and /etc were put back ${source}. Packages, accounts and settings that ` +
        `came later are gone. No other file was rolled back.${describeWayBack(wreck)}`,
    };
  });
  return systemWorks(context);
}

/** Gives a wrecked box the system of its last good snapshot or, if that fails too, of its image. */
export async function repairSystem(context: RecoveryContext): Promise<boolean> {
  refuseWhilePending(context);
  const good = ownSnapshots(context).findLast((snapshot) => snapshot.good);
  if (good && (await renewFrom(context, good).catch(() => false))) return true;
  refuseWhilePending(context);
  // A system that works is not traded for a bare one.
  return !(await systemWorks(context)) && renewFrom(context, undefined);
}

const WHY_RECREATED = {
  outdated: "for a new version of walledbox",
  stuck: "because the engine could no longer start it",
  capped: "without the caps that the owner waived",
};

/** Why the box needs a new container, if it does. */
export async function findReasonToReplace(
  context: RecoveryContext,
): Promise<"lost" | keyof typeof WHY_RECREATED | undefined> {
  const [box, { container, pending }] = [await boxContainer(context), context.state()];
  if (pending) return undefined;
  if (container && container !== box?.id && ownSnapshots(context).some(({ layer }) => layer)) return "lost";
  if (box && box.id === context.stuckContainer?.()) return "stuck";
  const shape = boxSpecFor(context.installed).labels[LABELS.shape];
  if (box && box.labels[LABELS.shape] !== shape) return "outdated";
  return box && hasWaivedCap(context.installed, box) ? "capped" : undefined;
}

/** Carries the layer over to a new container, when walledbox now makes it differently, or it is stuck or gone. */
export async function replaceContainer(context: RecoveryContext): Promise<void> {
  const cause = await findReasonToReplace(context);
  if (cause && cause !== "lost") {
    await changeBox(context, cause === "stuck" ? "repair" : "upgrade", async (present) => ({
      container: present && (await stageWhole(context, present)),
      note: `The box's container was recreated ${WHY_RECREATED[cause]}. All files outside /run are unchanged.`,
    }));
  }
  const last = ownSnapshots(context).findLast(({ layer }) => layer);
  if (cause !== "lost" || !last) return;
  const standIn = await boxContainer(context);
  // It is tried once. After that the box goes on with what it has, and the owner has the snapshot.
  if (standIn) context.remember({ container: standIn.id });
  await changeBox(context, standIn && "repair", async (present) => ({
    container: await stageWhole(context, last),
    note:
      "The box's container had been removed. Files outside its volumes were restored from the snapshot " +
      `${last.id} of ${shortTime(last.time)} UTC.${describeWayBack(present)}`,
  }));
}
