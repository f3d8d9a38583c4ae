import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { describeLosses } from "../../backups/cli/losses.ts";
import { answerTo, canAsk } from "../../cli/ask.ts";
import { interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { showProgress } from "../../cli/progress.ts";
import { boxFolder } from "../../config/box-files.ts";
import { unfinishedApply } from "../../config/cli/unfinished-apply.ts";
import type { Home } from "../../config/home.ts";
import { currentEndpoint } from "../../engine/locate.ts";
import { forgetBox } from "../../fleet/last-seen.ts";
import { sendLastBeat } from "../../heartbeat/cli/last-beat.ts";
import { knownHost } from "../../kill/control/known-engines.ts";
import { findBoxOrPod, type Pod } from "../../kubernetes/cli/find-pod.ts";
import { Failure } from "../../lib/failure.ts";
import { orElse } from "../../lib/or-else.ts";
import { unfinishedStart } from "../../setup/cli/unfinished-start.ts";
import { endContainers } from "../control/end-containers.ts";
import { removeContainers } from "../control/take-down.ts";
import { boxFilter, DESTROYING_ROLE, makeLabels, partName, savedImageRepository } from "../names.ts";
import { runLongCommand, withBoxLock } from "./box-lock.ts";
import { checkedBoxName } from "./choose-box.ts";
import { commandFor, type OpenBox } from "./open-box.ts";
import { refuseOtherEngine } from "./other-engine.ts";

/** The owner's files about the box. Anything else that the owner keeps in its folder stays. */
function removeOwnerFiles(home: Home, name: string): void {
  // The name comes from a label, and is about to be part of a path.
  const folder = boxFolder(home, checkedBoxName(name));
  for (const file of ["walls.toml", "box.toml"]) rmSync(join(folder, file), { force: true });
  orElse(() => rmdirSync(folder), undefined);
  unfinishedApply(home, name).end();
  unfinishedStart(home, name).end();
}

/** The box can be found, and so destroyed again, until all else of it is gone. */
async function deleteEverything({ engine, home, box: { name } }: OpenBox, progress: (text: string) => void) {
  const mark = partName(name, DESTROYING_ROLE);
  progress("Deleting the containers");
  // A full disk must not keep a box from being destroyed.
  await engine.volumes.create(mark, makeLabels(DESTROYING_ROLE, name)).catch(() => {});
  await removeContainers(engine, name);
  for (const image of await engine.images.list(savedImageRepository(name))) await engine.images.remove(image);
  progress("Deleting the volumes");
  const volumes = (await engine.box(name).volumes()).filter((volume) => volume.name !== mark);
  await Promise.all(volumes.map((volume) => engine.volumes.remove(volume.name)));
  removeOwnerFiles(home, name);
  await engine.volumes.remove(mark);
  forgetBox(home, knownHost(engine.endpoint), name);
}

async function confirm(name: string, warning: string): Promise<void> {
  if (!canAsk()) throw new Failure(warning, { next: `If you are sure, run ${commandFor(name, "destroy --yes")}.` });
  note(warning);
  const answer = await answerTo("Type the box's name to confirm.");
  if (answer?.trim().normalize("NFC") !== name) throw new Failure("Nothing was destroyed.");
}

const unknownLosses = (name: string) =>
  `Destroying "${name}" permanently deletes its volume, with its repository, its snapshots and its logs, and also its ` +
  "walls.toml and box.toml. Its pod is not running, so work that you have not pulled cannot be listed. " +
  `To see that first, run ${commandFor(name, "start")}.`;

/** All of the box is on the pod's volume, so nothing needs to be deleted through its engine. */
function destroyPod(home: Home, name: string, pod: Pod, opened: OpenBox | undefined): Promise<void> {
  async function remove(progress: (text: string) => void): Promise<void> {
    progress("Stopping the box");
    if (opened) {
      await sendLastBeat(opened.engine, opened.box);
      await endContainers(opened.engine, boxFilter(name)).catch(pod.tolerate);
    }
    await pod.halt();
    interruption().throwIfAborted();
    progress("Deleting the volume");
    await pod.cluster.remove(name);
    removeOwnerFiles(home, name);
    forgetBox(home, pod.cluster.address, name);
  }
  return withBoxLock(home, name, () => showProgress(remove), "destroying");
}

async function destroyOnEngine(opened: OpenBox): Promise<void> {
  const { engine, home, box } = opened;
  let left = "Nothing was deleted, but the box may be stopped.";
  const again = ["destroy", "--yes"];
  await runLongCommand({ engine, home, box: box.name, activity: "destroying", left: () => left, again }, () =>
    showProgress(async (progress) => {
      progress("Stopping the box");
      await sendLastBeat(engine, box);
      await endContainers(engine, boxFilter(box.name));
      // The last chance to change one's mind. Half a box is of no use, so from here on Ctrl-C waits for the end.
      interruption().throwIfAborted();
      left = "The box may be partly destroyed.";
      await deleteEverything(opened, progress);
    }),
  );
}

async function destroy(options: BoxOptions): Promise<void> {
  const { name, host, home, opened, pod } = await findBoxOrPod(options);
  checkedBoxName(name);
  const engine = process.env.WALLEDBOX_ENGINE || currentEndpoint(home.engine).host;
  if (options.yes) refuseOtherEngine(name, host, engine);
  // The owner has already agreed to lose a box that is partly destroyed.
  else if (!opened?.box.isBeingDestroyed) {
    const losses = opened ? await describeLosses(opened.engine, opened.box) : unknownLosses(name);
    await confirm(name, host === engine ? losses : `The box "${name}" is on ${host}. ${losses}`);
  }
  if (pod) await destroyPod(home, name, pod, opened);
  else if (opened) await destroyOnEngine(opened);
  if (options.json) sayJson({ name, state: "destroyed" });
  else say(`The box "${name}" is destroyed.`);
}

export function define(command: Command): void {
  command.option("-y, --yes", "do not ask for confirmation").action(destroy);
}
