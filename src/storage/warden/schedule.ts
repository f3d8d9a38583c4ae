// When to look. The disk is cheap to look at and the box's share is not, so the first says when the second is due.
import { MIB } from "../../lib/size.ts";
import { REPAIR_AT, WARN_AT } from "../settings.ts";

const MEASURE_EVERY_MS = 15 * 60_000;
/** A start is busy enough. */
const FIRST_MEASURE_AFTER_MS = 10_000;

export type SinceMeasured = {
  /** Undefined until this warden has measured. */
  usedBytes: number | undefined;
  ageMs: number;
  tookMs: number;
  /** Each counted apart, so that space freed elsewhere on the disk does not hide the box's growth. */
  grownBytes: number;
  freedBytes: number;
};

/** Whether the box may have changed level, by what the whole disk has done. */
export function mayHaveChangedLevel({ usedBytes = 0, grownBytes, freedBytes }: SinceMeasured, budgetBytes: number) {
  return [WARN_AT, REPAIR_AT, 1].some((share) => {
    const distance = share * budgetBytes - usedBytes;
    return distance > 0 ? grownBytes >= distance : freedBytes > -distance;
  });
}

export function isMeasureDue(since: SinceMeasured, budgetBytes: number): boolean {
  const { usedBytes, ageMs, tookMs, grownBytes } = since;
  if (ageMs >= (usedBytes === undefined ? Math.max(FIRST_MEASURE_AFTER_MS, tookMs) : MEASURE_EVERY_MS)) return true;
  // Walking a large box takes long, so it rests in between, and least when the budget itself is at stake.
  const mayBeFull = (usedBytes ?? 0) < budgetBytes && (usedBytes ?? 0) + grownBytes >= budgetBytes;
  return mayHaveChangedLevel(since, budgetBytes) && ageMs >= tookMs * (mayBeFull ? 1 : 4);
}

/** A second, or a tenth of one while the disk is filling fast. */
export function nextLookMs(grownBytes: number, overMs: number): number {
  return grownBytes / overMs > (20 * MIB) / 1000 ? 100 : 1000;
}
