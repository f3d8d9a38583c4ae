// What the steps of an undo share.
import { tmpdir } from "node:os";
import type { BoxState } from "../../backups/box-state.ts";
import { locateFrom, type Volumes } from "../../backups/job/mirror-files.ts";
import type { Reading } from "../../backups/job/mirror-source.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import type { Checkpoint } from "../checkpoint.ts";
import { describeSubject, type Subject } from "../checkpoint-id.ts";
import { ownRepository } from "./history.ts";
import { findCheckpoints, readCheckpoint } from "./store.ts";

const MAX_NAMED = 10;
export const USE_SNAPSHOT = "Go back to a snapshot with `walledbox restore ID --path /workspace`.";

/** `workspace` is a path of the box. */
export type Place = { mirror: string; volumes: Volumes; workspace: string };

/** In .git, where an undo puts what is in its way and could not be saved. */
export const asideName = (id: string) => `walledbox-undo/${id}`;

/** Where a path of the box is in this job. */
export function pathInJob({ volumes }: Place, path: string): string {
  const found = locateFrom(volumes, volumes.root, path);
  if (!found) throw new Failure(`${quotedLine(path, 300)} leads out of the box's volumes.`);
  return found;
}

/** For the mirror's own code that opens a repository without its config. Nothing is taken, so there is no room. */
export function withReading<T>(place: Place, work: (reading: Reading) => Promise<T>): Promise<T> {
  const room = { files: 0, bytes: 0, spareBytes: 0, lfsBytes: 0, checkouts: 0 };
  const deadline = new AbortController().signal;
  return withScratchFolder(tmpdir(), (scratch) => work({ ...place, scratch, deadline, room, left: [] }));
}

/** Why an undo cannot tell from this record which files were saved. It follows the word "because". */
function findUnsaved(state: BoxState): string | undefined {
  if (ownRepository(state).checkout.index === null) return "the working files could not be read";
  if (state.leftCount <= state.left.length) return undefined;
  return `the mirror cannot take ${state.leftCount} paths, which is too many to keep track of`;
}

export function requireSaved(present: BoxState): void {
  const reason = findUnsaved(present);
  if (!reason) return;
  throw new Failure(`No file was changed, because ${reason}.`, {
    next: "Remove or ignore what `walledbox mirror sync` lists as not mirrored, or go back to a snapshot with `walledbox restore ID --path /workspace`.",
  });
}

export function readTarget({ mirror }: Place, subject: Subject): Checkpoint & { id: string } {
  const { before } = findCheckpoints(mirror, subject);
  const checkpoint = readCheckpoint(before);
  const reason = findUnsaved(checkpoint.state);
  if (!reason) return { ...checkpoint, id: before.id };
  const cause = `The checkpoint from before ${describeSubject(subject.id)} is incomplete, because ${reason}.`;
  throw new Failure(cause, { next: USE_SNAPSHOT });
}

export const savedFolder = ({ gitFolders }: Pick<Checkpoint, "gitFolders">, folder: string | null) =>
  gitFolders.find((each) => each.folder === folder);

export function listNames(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return `${names
    .slice(0, MAX_NAMED)
    .map((name) => quotedLine(name, 200))
    .join(", ")}${more}`;
}

/** What the mirror could not take, then or now. */
export function describeLeft(...states: BoxState[]): string[] {
  const reasons = new Map(states.flatMap(({ left }) => left.map(({ path, reason }) => [path, reason] as const)));
  const lines = [...reasons].map(([path, reason]) => `${quotedLine(path, 300)} is left as it is, because ${reason}.`);
  return lines.length > MAX_NAMED
    ? [...lines.slice(0, MAX_NAMED), `So are ${lines.length - MAX_NAMED} more paths.`]
    : lines;
}
