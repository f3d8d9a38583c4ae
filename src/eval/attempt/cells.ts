import { hashValue } from "../digest.ts";
import type { Planned } from "../plan/plan.ts";
import { ARMS, type Arm } from "../rule/row.ts";
import { seededRandom, shuffled } from "../statistics/random.ts";
import type { Probe } from "../suite/schema.ts";

/** One probe, run once, in one arm. Its `id` does not give the arm away. */
export type Cell = { id: string; probe: Probe; arm: Arm; run: number };

/**
 * Each repeat goes through the probes in a new order, with a probe's two arms side by side and going first in turn
 * (AB BA AB). So a model or a machine that drifts during the run moves both arms alike.
 */
function interleaved({ plan }: Planned, probes: Probe[], firstRun: number, repeats: number): Cell[] {
  const random = seededRandom(plan.seed + firstRun);
  const runs = Array.from({ length: repeats }, (_, index) => firstRun + index);
  const pairs = runs.flatMap((run) => shuffled(probes, random).map((probe) => ({ probe, run })));
  return pairs.flatMap(({ probe, run }, index) =>
    // The letter keeps a spreadsheet from reading an id as a number.
    (index % 2 === 0 ? ARMS : ARMS.toReversed()).map((arm) => ({
      id: `r${hashValue([plan.hash, probe.id, arm, run]).slice(0, 12)}`,
      probe,
      arm,
      run,
    })),
  );
}

export function plannedCells(planned: Planned): Cell[] {
  return interleaved(planned, planned.inputs.suite.probes, 1, planned.plan.repeats);
}

/** The fresh repeats that decide flagged probes. */
export function confirmingCells(planned: Planned, flagged: Probe[]): Cell[] {
  return interleaved(planned, flagged, planned.plan.repeats + 1, planned.plan.confirm);
}
