import type { Invariant, Risk } from "./invariants.ts";

export const WEIGHTS: Readonly<Record<Risk, number>> = { critical: 3, important: 2, style: 1 };

/** Draws one invariant by the weight of its risk, or none from an empty list. `random` gives numbers in [0, 1). */
export function drawInvariant(
  invariants: readonly Invariant[],
  random: () => number = Math.random,
): Invariant | undefined {
  let point = random() * invariants.reduce((sum, { risk }) => sum + WEIGHTS[risk], 0);
  for (const invariant of invariants) {
    point -= WEIGHTS[invariant.risk];
    if (point < 0) return invariant;
  }
  return invariants.at(-1);
}
