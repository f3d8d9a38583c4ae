/** One value for each probe in each arm, in the same order. */
export type Pairs<T = number> = { baseline: readonly T[]; candidate: readonly T[] };

/** Each pair as `[baseline, candidate]`. Throws unless both arms are as long, and every value is `expected`. */
export function checkedPairs<T>(pairs: Pairs<T>, expected: string, isValid: (value: T) => boolean): [T, T][] {
  const { baseline, candidate } = pairs;
  if (!Array.isArray(baseline) || !Array.isArray(candidate))
    throw new TypeError("baseline and candidate must be arrays.");
  if (baseline.length !== candidate.length) {
    throw new RangeError(
      `baseline has ${baseline.length} values and candidate has ${candidate.length}: they must pair up.`,
    );
  }
  const valueAt = (arm: keyof Pairs, index: number): T => {
    const value = pairs[arm][index];
    if (value !== undefined && isValid(value)) return value;
    throw new TypeError(`${arm}[${index}] must be ${expected}, and is the ${typeof value} ${String(value)}.`);
  };
  return Array.from(baseline, (_, index) => [valueAt("baseline", index), valueAt("candidate", index)]);
}

/** Candidate less baseline. Rounding to 9 decimals keeps the error of a mean from hiding a zero or a tie. */
export function computeDifferences(pairs: Pairs): number[] {
  return checkedPairs(pairs, "a finite number", Number.isFinite).map(([before, after]) => {
    if (!Number.isFinite(after - before))
      throw new RangeError(`The difference of ${after} and ${before} is too large.`);
    return Number((after - before).toFixed(9)) || 0;
  });
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The items by key, in the order that each key first occurs. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
