import * as z from "zod";
import { parseSize } from "../lib/size.ts";
import { sizeSchema } from "../policy/limits.ts";

/** The shares of the budget at which the agent is warned, and at which only repair sessions run. */
export const WARN_AT = 0.7;
export const REPAIR_AT = 0.85;

export const storageSchema = z.strictObject({
  budget: sizeSchema("64 MiB", "which an empty box needs")
    .default("40 GiB")
    .describe(
      "The disk space that the box may use, including installed packages and /tmp. At 70% there is a warning, at 85% " +
        "the agent may only free up space, and at 100% the box is stopped. Use is measured periodically, so a fast writer can overshoot.",
    ),
  reserve: sizeSchema("64 MiB", "which the engine needs to stop a box")
    .default("4 GiB")
    .describe(
      "The box is stopped when the engine's disk has less than this much free space, no matter what filled it.",
    ),
});

export type StorageWalls = z.output<typeof storageSchema>;

export function storageBounds(walls: StorageWalls): { budgetBytes: number; reserveBytes: number } {
  return { budgetBytes: parseSize(walls.budget) ?? 0, reserveBytes: parseSize(walls.reserve) ?? Infinity };
}

export type StorageLevel = "ok" | "warning" | "repair-only" | "full";

export function classifyUsage(usedBytes: number, budgetBytes: number): StorageLevel {
  const share = usedBytes / budgetBytes;
  return share < WARN_AT ? "ok" : share < REPAIR_AT ? "warning" : share < 1 ? "repair-only" : "full";
}
