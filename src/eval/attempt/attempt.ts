import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import type { RecordKind, Unversioned } from "../../lib/record.ts";
import { shortHash } from "../../lib/short-hash.ts";
import { listRecords, loadRecord, printDamage, saveRecord, setAsidePath } from "../../lib/state-file.ts";
import { changedPlan, readPlan } from "../plan/plan.ts";
import { sum } from "../statistics/pairs.ts";
import type { Cell } from "./cells.ts";
import {
  attemptRecord,
  type CellRecord,
  cellRecord,
  type Rater,
  type Rating,
  ratingRecord,
  type State,
} from "./records.ts";

/** A plan with its results so far. Each result is a file of its own, written whole as soon as it is known. */
export type Attempt = ReturnType<typeof openAttempt>;

/** A model that judges twice is two raters. */
export function judgesNamed(models: string[], taken: string[], isPlanned: boolean): Rater[] {
  const names = new Set(taken);
  return models.map((model) => {
    const base = `model:${model.toLowerCase()}`;
    let name = base;
    for (let turn = 2; names.has(name); turn++) name = `${base}#${turn}`;
    names.add(name);
    return { name, model, isPlanned };
  });
}

export function newIdentity(): Pick<State, "id" | "startedAt"> {
  return { id: randomUUID(), startedAt: new Date().toISOString() };
}

export function spentUsd(attempt: Attempt): number {
  return sum(Object.values(attempt.state().spent));
}

/** Files of one kind in a folder, each read once. */
function cachedFolder<T>(folder: string, kind: RecordKind<T>, report = printDamage) {
  const known = new Map<string, T | undefined>();
  const pathOf = (name: string) => join(folder, `${name}.json`);
  return {
    get(name: string): T | undefined {
      if (!known.has(name)) known.set(name, loadRecord(kind, pathOf(name), report));
      return known.get(name);
    },
    put(name: string, value: T): void {
      saveRecord(kind, pathOf(name), value as Unversioned<T>);
      known.set(name, value);
    },
  };
}

/** The caller holds the folder's lock. */
export function openAttempt(folder: string) {
  const { plan, inputs } = readPlan(folder);
  // Beside the cells, so that throwing them away begins a new attempt in the history.
  const states = cachedFolder(join(folder, "cells"), attemptRecord);
  const ratingsFolder = join(folder, "cells", "ratings");
  const cells = cachedFolder(join(folder, "cells"), cellRecord, (damage) => {
    printDamage(damage);
    // The cell will be run again, and its ratings are of the reply that was lost.
    const stale = listRecords(ratingsFolder).filter(
      (path) => path.replace(/-\w+\.json$/, "") === join(ratingsFolder, basename(damage.file, ".json")),
    );
    for (const path of stale) renameSync(path, setAsidePath(path));
  });
  let state: State = states.get("state") ?? {
    format: 1,
    ...newIdentity(),
    planHash: plan.hash,
    raters: judgesNamed(plan.judges, [], true),
    setAside: [],
    boxes: [],
    spent: {},
  };
  if (state.planHash !== plan.hash) throw changedPlan("its results were made under another one");
  const ratings = cachedFolder(ratingsFolder, ratingRecord);
  const ratingName = (cell: Cell, rater: Rater) => `${cell.id}-${shortHash(rater.name)}`;
  return {
    folder,
    plan,
    inputs,
    state: () => state,
    update(changes: Partial<State>) {
      state = { ...state, ...changes };
      states.put("state", state);
    },
    recordOf: (cell: Cell) => cells.get(cell.id),
    saveRecord: (cell: Cell, record: CellRecord) => cells.put(cell.id, record),
    ratingOf: (cell: Cell, rater: Rater) => ratings.get(ratingName(cell, rater))?.rating,
    saveRating: (cell: Cell, rater: Rater, rating: Rating) =>
      ratings.put(ratingName(cell, rater), { format: 1, rating }),
  };
}
