import { checkedPairs, type Pairs } from "./pairs.ts";

export type McNemarResult = {
  /** Pairs that went from held to broke. */
  regressions: number;
  improvements: number;
  /** The one-sided p of at least that many regressions. */
  pRegression: number;
  pImprovement: number;
};

const RESCALE_BITS = 256;

/** The chance of at least `heads` in `tosses` of a fair coin. */
function upperTail(heads: number, tosses: number): number {
  if (heads === 0) return 1;
  if (heads <= tosses / 2) return 1 - upperTail(tosses - heads + 1, tosses);
  // Powers of two are moved into `exponent` as the counts grow, which loses no digit.
  let [ways, total, exponent] = [1, 1, -tosses];
  for (let tails = 1; tails <= tosses - heads; tails++) {
    ways = (ways * (tosses - tails + 1)) / tails;
    total += ways;
    if (total > 2 ** RESCALE_BITS) {
      ways /= 2 ** RESCALE_BITS;
      total /= 2 ** RESCALE_BITS;
      exponent += RESCALE_BITS;
    }
  }
  return total * 2 ** Math.floor(exponent / 2) * 2 ** Math.ceil(exponent / 2);
}

/** McNemar's exact test. 1 or true is held; 0 or false is broke. */
export function mcnemar(inputs: Pairs<number | boolean>): McNemarResult {
  const pairs = checkedPairs(inputs, "0, 1, false or true", (value) => [0, 1, false, true].includes(value));
  const regressions = pairs.filter(([before, after]) => before && !after).length;
  const improvements = pairs.filter(([before, after]) => !before && after).length;
  const discordant = regressions + improvements;
  return {
    regressions,
    improvements,
    pRegression: upperTail(regressions, discordant),
    pImprovement: upperTail(improvements, discordant),
  };
}
