import { groupBy, sum } from "./pairs.ts";

/** A category, or null or undefined where the rater gave none. */
export type Rating = number | string | boolean | null | undefined;

/** Of the ordered pairs that can be made of these ratings, how many differ. */
function differingPairs(ratings: Rating[]): number {
  const alike = [...groupBy(ratings, (rating) => rating).values()].map((group) => group.length ** 2);
  return ratings.length ** 2 - sum(alike);
}

/** Nominal α and the raw share of agreeing pairs, from each unit's ratings. Each is null where it would be 0/0. */
export function computeAgreement(allUnits: Rating[][]): { alpha: number | null; raw: number | null; units: number } {
  const given = allUnits.map((unit) => unit.filter((rating) => rating !== null && rating !== undefined));
  const units = given.filter((unit) => unit.length >= 2);
  const pooled = units.flat();
  const observed = sum(units.map((unit) => differingPairs(unit) / (unit.length - 1)));
  const expected = differingPairs(pooled);
  return {
    alpha: expected === 0 ? null : (expected - (pooled.length - 1) * observed) / expected,
    raw: pooled.length === 0 ? null : 1 - observed / pooled.length,
    units: units.length,
  };
}

/**
 * Krippendorff's α for nominal ratings, given as `ratings[rater][unit]`. Units with fewer than two ratings are left out.
 * It is null if none remains, or if only one value occurs.
 */
export function krippendorff({ ratings }: { ratings: readonly (readonly Rating[])[] }): { alpha: number | null } {
  if (!Array.isArray(ratings) || !ratings.every(Array.isArray))
    throw new TypeError("ratings must be one array a rater.");
  const isRating = (value: unknown) => value === null || (typeof value !== "object" && !Number.isNaN(value));
  if (!ratings.every((rater) => rater.every(isRating))) {
    throw new TypeError("A rating must be a number, a string or a boolean, or null where it is missing.");
  }
  const length = ratings.reduce((longest, rater) => Math.max(longest, rater.length), 0);
  return { alpha: computeAgreement(Array.from({ length }, (_, unit) => ratings.map((rater) => rater[unit]))).alpha };
}
