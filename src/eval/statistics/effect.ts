import { computeDifferences, type Pairs } from "./pairs.ts";
import { seededRandom } from "./random.ts";

export type BootstrapInputs = Pairs & {
  /** 10,000 if left out. */
  resamples?: number;
  /** 0.95 if left out. */
  confidence?: number;
  /** One seed always gives one interval, whatever the order of the pairs. 1 if left out. */
  seed?: number;
};

/** Sums are taken about the first value, so that equal values have exactly no variance. */
function computeEffect(differences: Float64Array): number {
  const count = differences.length;
  const origin = differences[0] ?? 0;
  let [total, squares] = [0, 0];
  for (let index = 1; index < count; index++) {
    const offset = (differences[index] ?? 0) - origin;
    total += offset;
    squares += offset * offset;
  }
  const mean = origin + total / count;
  return mean === 0 ? 0 : mean / Math.sqrt((squares - (total * total) / count) / (count - 1));
}

/**
 * Paired Cohen's d: the mean difference over the differences' sample standard deviation. A constant gain or loss is
 * ±Infinity, and fewer than two pairs give null.
 */
export function cohensD(pairs: Pairs): { d: number | null } {
  const differences = Float64Array.from(computeDifferences(pairs));
  return { d: differences.length < 2 ? null : computeEffect(differences) };
}

/** The percentile bootstrap interval of paired Cohen's d. Resamples with no variance are kept, so it can be infinite. */
export function bootstrapD(inputs: BootstrapInputs): { lower: number | null; upper: number | null } {
  const { resamples = 10_000, confidence = 0.95, seed = 1 } = inputs;
  if (!Number.isInteger(resamples) || resamples < 1) throw new RangeError("resamples must be a whole number above 0.");
  if (!(confidence > 0 && confidence < 1)) throw new RangeError("confidence must be between 0 and 1, such as 0.95.");
  if (!Number.isInteger(seed)) throw new RangeError("seed must be a whole number.");
  const differences = Float64Array.from(computeDifferences(inputs)).sort();
  const count = differences.length;
  if (count < 2) return { lower: null, upper: null };

  const random = seededRandom(seed);
  const drawn = new Float64Array(count);
  const effects = new Float64Array(resamples).map(() => {
    for (let index = 0; index < count; index++) drawn[index] = differences[Math.floor(random() * count)] ?? 0;
    return computeEffect(drawn);
  });
  effects.sort();
  // Order statistics, since there is no interpolating between infinities.
  const quantile = (share: number) => effects[Math.max(0, Math.ceil(share * resamples - 1e-9) - 1)] ?? null;
  return { lower: quantile((1 - confidence) / 2), upper: quantile((1 + confidence) / 2) };
}
