import { type CheckoutState, checkoutsOf, listCheckouts, type RepositoryState } from "../../backups/box-state.ts";
import { describeError } from "../../backups/job/mirror-checkout.ts";
import { lstatIfAny } from "../../backups/job/mirror-files.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import type { Subject } from "../checkpoint-id.ts";
import type { Undone } from "../protocol.ts";
import { removeCheckout, restoreCheckout, type Undo } from "./checkout.ts";
import { savedText } from "./git-folder.ts";
import { checkoutAt, ownRepository, tipsOf } from "./history.ts";
import { asideName, describeLeft, type Place, pathInJob, readTarget, savedFolder, withReading } from "./place.ts";
import { copyObjects, createRepository, removeLocks, restoreRefs, restoreTracking } from "./repository.ts";
import { findCheckpoints, findLastUndo, readCheckpoint } from "./store.ts";

async function restoreRepository(undo: Undo, wanted: RepositoryState): Promise<void> {
  const saved = savedFolder(undo.target, wanted.checkout.folder);
  if (!saved) throw new Failure("its git folder could not be read then");
  const path = pathInJob(undo, saved.path);
  const present = undo.present.state.repositories.find((each) => each.path === wanted.path);
  const now = savedFolder(undo.present, saved.folder);
  if ((!present && lstatIfAny(path)) || (now && now.path !== saved.path))
    throw new Failure("its git folder has moved, or could not be saved");
  if (present) await removeLocks(path);
  else await createRepository(path, saved);
  // A history that has been cut short no longer leads to all that it did.
  const held = present && savedText(now, "shallow") === savedText(saved, "shallow") ? tipsOf(present) : [];
  const folders = checkoutsOf(wanted).flatMap(({ folder }) => savedFolder(undo.target, folder) ?? []);
  await copyObjects(undo.mirror, path, wanted, folders, held);
  await restoreRefs(path, wanted, present);
  await restoreTracking(path, saved);
  await restoreCheckout(undo, wanted.checkout);
}

async function restoreAll(undo: Undo): Promise<void> {
  const [target, present] = [undo.target.state, undo.present.state];
  const attempt = (checkout: CheckoutState, work: () => Promise<void>) =>
    work().catch((error) => {
      undo.notes.push(`${quotedLine(checkout.folder ?? "", 200)} was not put back: ${describeError(error)}.`);
    });
  for (const checkout of listCheckouts(present).reverse())
    if (checkout.folder && !checkoutAt(target, checkout.folder))
      await attempt(checkout, () => removeCheckout(undo, checkout));
  for (const repository of target.repositories) {
    const { checkout, worktrees } = repository;
    if (repository === ownRepository(target)) await restoreRepository(undo, repository);
    else if (checkout.folder) await attempt(checkout, () => restoreRepository(undo, repository));
    for (const worktree of worktrees)
      if (worktree.folder) await attempt(worktree, () => restoreCheckout(undo, worktree));
  }
}

/** `id` names the checkpoint of the present, which is stored only if it is complete. */
export async function undoTo(place: Place, subject: Subject, id: string): Promise<Undone> {
  const target = readTarget(place, subject);
  const present = readCheckpoint(findCheckpoints(place.mirror, { id }).before);
  const notes = describeLeft(target.state, present.state);
  const aside = `${place.workspace}/.git/${asideName(id)}`;
  await withReading(place, (reading) => restoreAll({ ...place, reading, target, present, aside, notes }));
  return {
    undo: findLastUndo(place.mirror)?.id ?? id,
    undid: target.id,
    at: target.state.at,
    notes: notes.slice(0, 200),
  };
}
