import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { shortHash } from "../../lib/short-hash.ts";
import { changedPlan, type Planned, readPlan } from "../plan/plan.ts";
import { sum } from "../statistics/pairs.ts";
import { writeWhole } from "../write-whole.ts";
import type { Cell } from "./cells.ts";
import {
  type CellRecord,
  cellRecordSchema,
  type Rater,
  type Rating,
  ratingRecordSchema,
  type State,
  stateSchema,
} from "./records.ts";

/** A plan with its results so far. Each result is a file of its own, written whole as soon as it is known. */
export type Attempt = Planned & {
  folder: string;
  state(): State;
  update(changes: Partial<State>): void;
  recordOf(cell: Cell): CellRecord | undefined;
  saveRecord(cell: Cell, record: CellRecord): void;
  ratingOf(cell: Cell, rater: Rater): Rating | undefined;
  saveRating(cell: Cell, rater: Rater, rating: Rating): void;
};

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
function shelf<T>(folder: string, schema: z.ZodType<T>) {
  const known = new Map<string, T | undefined>();
  const pathOf = (name: string) => join(folder, `${name}.json`);
  return {
    get(name: string): T | undefined {
      if (!known.has(name)) {
        const path = pathOf(name);
        known.set(name, existsSync(path) ? parseStored(schema, readFileSync(path, "utf8"), path) : undefined);
      }
      return known.get(name);
    },
    put(name: string, value: T): void {
      mkdirSync(folder, { recursive: true });
      writeWhole(pathOf(name), JSON.stringify(value));
      known.set(name, value);
    },
  };
}

/** The caller holds the folder's lock. */
export function openAttempt(folder: string): Attempt {
  const { plan, inputs } = readPlan(folder);
  // Beside the cells, so that throwing them away begins a new attempt in the history.
  const states = shelf(join(folder, "cells"), stateSchema);
  const cells = shelf(join(folder, "cells"), cellRecordSchema);
  let state: State = states.get("state") ?? {
    format: FORMAT,
    ...newIdentity(),
    planHash: plan.hash,
    raters: judgesNamed(plan.judges, [], true),
    setAside: [],
    boxes: [],
    spent: {},
  };
  if (state.planHash !== plan.hash) throw changedPlan("its results were made under another one");
  const ratings = shelf(join(folder, "cells", "ratings"), ratingRecordSchema);
  const ratingName = (cell: Cell, rater: Rater) => `${cell.id}-${shortHash(rater.name)}`;
  return {
    folder,
    plan,
    inputs,
    state: () => state,
    update(changes) {
      state = { ...state, ...changes };
      states.put("state", state);
    },
    recordOf: (cell) => cells.get(cell.id),
    saveRecord: (cell, record) => cells.put(cell.id, record),
    ratingOf: (cell, rater) => ratings.get(ratingName(cell, rater))?.rating,
    saveRating: (cell, rater, rating) => ratings.put(ratingName(cell, rater), { format: FORMAT, rating }),
  };
}
