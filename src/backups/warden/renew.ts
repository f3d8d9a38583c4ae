// New containers that the warden makes of its own accord. No data is rolled back by any of them.
import { boxSpecFor } from "../../box/control/bring-up.ts";
import { LABELS } from "../../box/names.ts";
import { boxImageOf } from "../../box/spec.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { provideImage } from "../control/images.ts";
import type { Bench } from "../control/run-task.ts";
import { type LayerPart, stageContainer } from "../control/stage-container.ts";
import { systemWorks } from "../control/system-check.ts";
import type { Snapshot } from "../snapshot.ts";
import { boxContainer, refuseWhilePending } from "./backups.ts";
import { changeBox } from "./change.ts";
import { type Desk, ownSnapshots } from "./context.ts";
import { howToReach, stageWhole } from "./restore.ts";

async function renewFrom(desk: Desk, bench: Bench, good: Snapshot | undefined): Promise<boolean> {
  await changeBox(desk, bench, "repair", async (wreck) => {
    const parts: LayerPart[] = [];
    if (good) parts.push({ snapshot: good, selection: { part: "system" } });
    if (wreck) parts.push({ snapshot: wreck, selection: { part: "data" } });
    const base = good ?? (wreck?.layer ? wreck : undefined);
    const image = base ? await provideImage(bench, base.image, await boxContainer(bench)) : boxImageOf(bench.installed);
    const source = good ? `from the snapshot ${good.id} of ${shortTime(good.time)} UTC` : "from the image";
    return {
      container: await stageContainer(bench, { image, parts }),
      note:
        `Sessions could not run, so /usr and /etc were put back ${source}. Packages, accounts and settings that ` +
        `came later are gone. No other file was rolled back.${howToReach(wreck)}`,
    };
  });
  return systemWorks(bench);
}

/** Gives a wrecked box the system of its last good snapshot or, if that fails too, of its image. */
export async function heal(desk: Desk, bench: Bench): Promise<boolean> {
  refuseWhilePending(desk);
  const good = ownSnapshots(desk).findLast((snapshot) => snapshot.good);
  if (good && (await renewFrom(desk, bench, good).catch(() => false))) return true;
  refuseWhilePending(desk);
  // A system that works is not traded for a bare one.
  return !(await systemWorks(bench)) && renewFrom(desk, bench, undefined);
}

/** Why the box needs a new container, if it does. */
export async function misfit(desk: Desk, bench: Bench): Promise<"lost" | "outdated" | undefined> {
  const [box, { container, pending }] = [await boxContainer(bench), desk.state()];
  if (pending) return undefined;
  if (container && container !== box?.id && ownSnapshots(desk).some(({ layer }) => layer)) return "lost";
  const shape = boxSpecFor(bench.installed).labels[LABELS.shape];
  return box && box.labels[LABELS.shape] !== shape ? "outdated" : undefined;
}

/** Carries the layer over to a new container, when walledbox now makes it differently or it was removed. */
export async function refit(desk: Desk, bench: Bench): Promise<void> {
  const cause = await misfit(desk, bench);
  if (cause === "outdated") {
    await changeBox(desk, bench, "upgrade", async (present) => ({
      container: present && (await stageWhole(bench, present)),
      note: "The box's container was recreated for a new version of walledbox. All files outside /run are unchanged.",
    }));
  }
  const last = ownSnapshots(desk).findLast(({ layer }) => layer);
  if (cause !== "lost" || !last) return;
  const standIn = await boxContainer(bench);
  // It is tried once. After that the box goes on with what it has, and the owner has the snapshot.
  if (standIn) desk.remember({ container: standIn.id });
  await changeBox(desk, bench, standIn && "repair", async (present) => ({
    container: await stageWhole(bench, last),
    note:
      "The box's container had been removed. Files outside its volumes were restored from the snapshot " +
      `${last.id} of ${shortTime(last.time)} UTC.${howToReach(present)}`,
  }));
}
