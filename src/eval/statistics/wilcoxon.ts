import { computeDifferences, groupBy, type Pairs } from "./pairs.ts";
import { lowerTail, type Tie } from "./rank-sum-tail.ts";

export type WilcoxonResult = {
  /** The pairs that differ. The others are dropped. */
  nNonzero: number;
  /** The sum of the ranks where the candidate is higher. */
  wPlus: number;
  wMinus: number;
  /** The one-sided p that the candidate is higher. */
  pGreater: number;
  pTwoSided: number;
};

/** The paired Wilcoxon signed-rank test. Ties get mid-ranks, and p is exact at every size. */
export function wilcoxon(pairs: Pairs): WilcoxonResult {
  const nonzero = computeDifferences(pairs).filter((difference) => difference !== 0);
  nonzero.sort((a, b) => Math.abs(a) - Math.abs(b));

  // Ranks are doubled, so that mid-ranks are whole numbers.
  const ties: Tie[] = [];
  let [ranked, plus] = [0, 0];
  for (const tied of groupBy(nonzero, Math.abs).values()) {
    const rank = 2 * ranked + tied.length + 1;
    ties.push({ rank, count: tied.length });
    plus += rank * tied.filter((difference) => difference > 0).length;
    ranked += tied.length;
  }
  const minus = ranked * (ranked + 1) - plus;

  // The distribution is symmetric, so only its smaller tail is summed. That keeps a tiny p's digits.
  const { atMost, below } = lowerTail(ties, Math.min(plus, minus));
  return {
    nNonzero: ranked,
    wPlus: plus / 2,
    wMinus: minus / 2,
    pGreater: plus >= minus ? atMost : 1 - below,
    pTwoSided: Math.min(1, 2 * atMost),
  };
}
