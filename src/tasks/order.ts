// The order of the queue, and of tasks that wait for each other.
import { usageFailure } from "../lib/failure.ts";
import type { Place } from "./protocol.ts";
import type { TaskRow } from "./task-list.ts";

type Row = Pick<TaskRow, "id" | "position" | "after">;

const SMALL_STEP = 2 ** -10;

/** The new positions that put a task in its place. Other tasks move only when there is no room between two. */
export function positionsAfterMove(rows: Row[], id: string, place: Place): Map<string, number> {
  const others = rows.filter((row) => row.id !== id);
  let index = place === "first" ? 0 : others.length;
  if (typeof place === "object") {
    const target = "before" in place ? place.before : place.after;
    if (target === id) throw usageFailure(`${id} cannot be moved before or after itself.`);
    index = others.findIndex((row) => row.id === target);
    if (index < 0) throw usageFailure(`${target} is not in the queue.`, "See the tasks with `walledbox task list`.");
    if ("after" in place) index++;
  }
  const low = others[index - 1]?.position ?? (others[index]?.position ?? 2) - 2;
  const high = others[index]?.position ?? low + 2;
  const middle = (low + high) / 2;
  if (low < middle && middle < high) return new Map([[id, middle]]);

  let last = low + SMALL_STEP;
  const positions = new Map([[id, last]]);
  for (const row of others.slice(index)) {
    if (row.position > last) break;
    last += SMALL_STEP;
    positions.set(row.id, last);
  }
  return positions;
}

/** Gives the ids of the tasks that a task builds on, the nearest first. */
export function predecessorsIn(rows: Row[]): (id: string) => string[] {
  const afterOf = new Map(rows.map(({ id, after }) => [id, after]));
  return (id) => {
    const found = new Set<string>();
    for (let next = afterOf.get(id); next && !found.has(next); next = afterOf.get(next)) found.add(next);
    return [...found];
  };
}
