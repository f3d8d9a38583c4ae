import { commandFor } from "../../box/cli/open-box.ts";
import { shortTime } from "../../lib/plain-text.ts";
import type { Snapshot } from "../snapshot.ts";

const MOST_NAMED = 3;

/**
 * A command that repeats an interrupted one, after that has finished, saves a box that is already changed. The real
 * way back is then an earlier snapshot, whose id was never printed. `before` is the catalog as the command found it.
 */
export function describeEarlierUndos(box: string, before: Snapshot[], kind: "restore" | "rebuild", undo?: string) {
  const series = before.slice(before.findLastIndex(({ reason }) => reason !== kind) + 1);
  return series
    .filter(({ id }) => id !== undo)
    .slice(-MOST_NAMED)
    .map(
      ({ id, time }) =>
        `To go back to before the earlier ${kind} of ${shortTime(time)} UTC, run ${commandFor(box, `restore ${id}`)}.`,
    );
}
