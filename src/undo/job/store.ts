// Checkpoints are files on the mirror's volume, which the box cannot write. Their names give their order.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { Failure } from "../../lib/failure.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { type Checkpoint, checkpointRecord } from "../checkpoint.ts";
import { type CheckpointOrder, describeSubject, isRunId, isUndoId, type Subject } from "../checkpoint-id.ts";

/** Two for each session. */
const KEPT = { files: 1000, bytes: 256 * 1024 ** 2 };
const ALWAYS_KEPT = 6;

export type Stored = { path: string; timeMs: number; id: string; at: string };

/** Oldest first. */
export function listCheckpoints(mirror: string): Stored[] {
  const folder = `${mirror}/checkpoints`;
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((name) => {
      const [, time, id = "", at = ""] = /^(\d+)\.([\w-]+)\.(before|after)\.json$/.exec(name) ?? [];
      return time ? [{ path: `${folder}/${name}`, timeMs: Number(time), id, at }] : [];
    })
    .sort((a, b) => a.timeMs - b.timeMs);
}

export const readCheckpoint = ({ path }: Stored) => checkpointRecord.parse(readFileSync(path, "utf8"));

export function storeCheckpoint(mirror: string, { id, at }: CheckpointOrder, checkpoint: Checkpoint, kept = KEPT) {
  // The clock may have been set back.
  const timeMs = Math.max(Date.now(), (listCheckpoints(mirror).at(-1)?.timeMs ?? 0) + 1);
  saveRecord(checkpointRecord, `${mirror}/checkpoints/${timeMs}.${id}.${at}.json`, checkpoint);
  // The first two stay: `diff` starts from there when the owner has no checkout.
  let bytes = 0;
  for (const [index, { path }] of listCheckpoints(mirror).slice(2).reverse().entries()) {
    bytes += statSync(path).size;
    if (index >= kept.files || (bytes > kept.bytes && index >= ALWAYS_KEPT)) rmSync(path);
  }
}

/** The checkpoint before a session, and the one that follows it. */
export function findCheckpoints(mirror: string, { id, inRunAtMs }: Subject): { before: Stored; next?: Stored } {
  const all = listCheckpoints(mirror);
  const index = all.findLastIndex((each) =>
    inRunAtMs === undefined ? each.id === id && each.at === "before" : each.timeMs <= inRunAtMs,
  );
  const before = all[index];
  if (before?.at === "before" && (inRunAtMs === undefined || isRunId(before.id)))
    return { before, next: all[index + 1] };
  // Sessions' ids sort by time. After a session has wrecked .git, those that follow get no checkpoint.
  const earlier = all.findLast((each) => each.at === "before" && each.id < id && !isUndoId(id) && !isRunId(each.id));
  const choose = earlier
    ? `Choose the session ${earlier.id}, the last before it that has one`
    : "Choose another session from `walledbox sessions`";
  throw new Failure(`There is no checkpoint from before ${describeSubject(id)}. It failed, or is no longer kept.`, {
    next: `${choose}, or go back to a snapshot with \`walledbox restore ID --path /workspace\`.`,
  });
}

/** An undo that was cut short and run again has several checkpoints. The first has the state that the owner left. */
export function findLastUndo(mirror: string): { id: string; isFinished: boolean } | null {
  const all = listCheckpoints(mirror);
  const last = all.at(-1);
  if (!last || !isUndoId(last.id)) return null;
  if (last.at === "after") return { id: last.id, isFinished: true };
  const first = all[all.findLastIndex(({ id, at }) => !isUndoId(id) || at === "after") + 1] ?? last;
  return { id: first.id, isFinished: false };
}
