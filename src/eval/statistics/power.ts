// How often the rule's two tests on questions pass, if the probes' differences are normal. A seeded simulation of the
// rule itself holds these formulas to account.
import { bisect } from "./bisect.ts";

export type Bar = { significance: number; minEffect: number; confidence: number };

/** The chance of passing that "can detect" and "needed" stand for. */
export const WANTED_POWER = 0.8;
/** The signed-rank test's efficiency beside the t test. */
const EFFICIENCY = 3 / Math.PI;
const MOST_PROBES = 1e9;

function normalBelow(z: number): number {
  if (Math.abs(z) > 8) return z > 0 ? 1 : 0;
  let [term, total] = [z, z];
  for (let odd = 3; Math.abs(term) > 1e-17; odd += 2) {
    term *= (z * z) / odd;
    total += term;
  }
  return 0.5 + (total * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

const twoSidedZ = (outside: number) => bisect(0, 8, (z) => normalBelow(z) >= 1 - outside / 2);

/** With fewer probes, even a gain on every one has too large a p. */
export function fewestProbes(significance: number): number {
  return Math.floor(Math.log2(2 / significance)) + 1;
}

/** The chance that `probes` questions pass a candidate whose true d is `effect`. */
export function computePower(effect: number, probes: number, { significance, minEffect, confidence }: Bar): number {
  if (probes < fewestProbes(significance)) return 0;
  const freedom = probes - 1;
  // The observed d at which each test just passes. A resampled d is about a noncentral t.
  const margin = twoSidedZ(1 - confidence) * Math.sqrt((1 + minEffect ** 2 / 2) / probes);
  const byInterval = (minEffect + margin) * Math.sqrt(freedom / probes);
  const z = twoSidedZ(significance);
  const byTest = (z + (z ** 3 + z) / (4 * freedom) + z ** 5 / (10 * freedom ** 2)) / Math.sqrt(EFFICIENCY * probes);
  const needed = Math.max(byInterval, byTest);
  return normalBelow((effect - needed * (1 - 1 / (4 * freedom))) / Math.sqrt(1 / probes + needed ** 2 / (2 * freedom)));
}

/** The smallest true d that passes with the wanted power, or null if the probes are too few for any. */
export function detectableEffect(probes: number, bar: Bar): number | null {
  if (probes < fewestProbes(bar.significance)) return null;
  return bisect(0, 100, (effect) => computePower(effect, probes, bar) >= WANTED_POWER);
}

/** The probes with which a true d of `effect`, which is above the bar, passes with the wanted power. */
export function probesFor(effect: number, bar: Bar): number {
  return Math.floor(bisect(1, MOST_PROBES, (probes) => computePower(effect, Math.floor(probes), bar) >= WANTED_POWER));
}
