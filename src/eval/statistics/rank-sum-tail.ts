// The distribution of W, the sum of whole-number ranks when a fair coin decides whether each one counts.
import { bisect } from "./bisect.ts";
import { sum } from "./pairs.ts";

export type Tie = { rank: number; count: number };
/** P(W ≤ limit) and P(W < limit). */
type Tail = { atMost: number; below: number };

const MAX_COUNTING_STEPS = 2e8;
/** The logarithm of a term too small to change a double. */
const NEGLIGIBLE = -48;

const over = (ties: Tie[], term: (rank: number) => number) => sum(ties.map(({ rank, count }) => count * term(rank)));
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** `ties` are in rising order, and `limit` is a sum of ranks that is at most half of all of them. */
export function lowerTail(ties: Tie[], limit: number): Tail {
  const unit = ties.reduce((common, { rank }) => gcd(common, rank), 0) || 1;
  const reduced = ties.map(({ rank, count }) => ({ rank: rank / unit, count }));
  const isSmall = (over(ties, () => 1) * limit) / unit <= MAX_COUNTING_STEPS;
  return (isSmall ? tailByCounting : tailByInversion)(reduced, limit / unit);
}

/** Adds one rank at a time to the chance of every sum. The steps grow with the cube of the number of ranks. */
export function tailByCounting(ties: Tie[], limit: number): Tail {
  const chances = new Float64Array(limit + 1);
  chances[0] = 1;
  let reach = 0;
  for (const { rank, count } of ties) {
    for (let added = 0; added < count; added++) {
      reach = Math.min(limit, reach + rank);
      for (let total = reach; total >= 0; total--) {
        chances[total] = ((chances[total] ?? 0) + (total >= rank ? (chances[total - rank] ?? 0) : 0)) / 2;
      }
    }
  }
  return { atMost: sum(chances), below: sum(chances.subarray(0, limit)) };
}

/**
 * The same chances, by the inverse discrete Fourier transform of W's characteristic function. The coins are first
 * biased (exponential tilting) so that W centres on `limit`, where rounding then costs no digits however far out it is.
 */
export function tailByInversion(ties: Tie[], limit: number): Tail {
  const biasAt = (tilt: number, rank: number) => 1 / (1 + Math.exp(tilt * rank));
  const spread = Math.sqrt(over(ties, (rank) => rank ** 2)) / 2;
  const tilt = bisect(0.1 / spread, 50, (tried) => over(ties, (rank) => rank * biasAt(tried, rank)) <= limit);
  const logScale = tilt * limit + over(ties, (rank) => Math.log1p(Math.expm1(-tilt * rank) / 2));
  // This is also Chernoff's bound on the tail.
  if (Math.exp(logScale) === 0) return { atMost: 0, below: 0 };

  // By Hoeffding's inequality, less than 1e-21 of the chance lies beyond `half` on either side.
  const half = Math.ceil(10 * spread);
  const size = 2 * half + 1;
  const angleOf = (turns: number) => (2 * Math.PI * (turns % size)) / size;
  const coins = ties
    .map(({ rank, count }) => ({ rank, count, bias: biasAt(tilt, rank) }))
    .sort((a, b) => b.count - a.count);

  let [atMost, atLimit] = [0, 0];
  for (let frequency = 0; frequency <= half; frequency++) {
    let logSize = 0;
    for (const { rank, count, bias } of coins) {
      logSize += (count / 2) * Math.log1p(-4 * bias * (1 - bias) * Math.sin(angleOf(frequency * rank) / 2) ** 2);
      if (logSize < NEGLIGIBLE) break;
    }
    if (logSize < NEGLIGIBLE) continue;

    let phase = -angleOf(frequency * limit);
    for (const { rank, count, bias } of coins) {
      const angle = angleOf(frequency * rank);
      phase += count * Math.atan2(bias * Math.sin(angle), 1 - bias + bias * Math.cos(angle));
    }
    // Each frequency but the first has a mirror image.
    const term = ((frequency === 0 ? 1 : 2) * Math.exp(logSize)) / size;
    // Summing `half` chances downward from the limit, each with its tilt undone, is a geometric series.
    const top = oneLess(tilt * half, angleOf(frequency * half));
    const bottom = oneLess(tilt, angleOf(frequency));
    atMost += ((term * top.size) / bottom.size) * Math.cos(phase + top.phase - bottom.phase);
    atLimit += term * Math.cos(phase);
  }
  return { atMost: Math.exp(logScale) * atMost, below: Math.exp(logScale) * (atMost - atLimit) };
}

/** The complex number 1 − exp(−decay + i·angle), with no cancellation when both are small. */
function oneLess(decay: number, angle: number): { size: number; phase: number } {
  const real = -Math.expm1(-decay) + 2 * Math.exp(-decay) * Math.sin(angle / 2) ** 2;
  const imaginary = -Math.exp(-decay) * Math.sin(angle);
  return { size: Math.hypot(real, imaginary), phase: Math.atan2(imaginary, real) };
}
