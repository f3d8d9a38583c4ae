import { readBoxFiles } from "../../config/box-files.ts";
import type { Home } from "../../config/home.ts";
import { expandModelName, priceTable, type Rates } from "../../providers/anthropic/prices.ts";
import { ARMS } from "../rule/row.ts";
import { sum } from "../statistics/pairs.ts";
import { computePower, detectableEffect } from "../statistics/power.ts";
import type { Planned } from "./plan.ts";

type Tokens = Partial<Record<keyof Rates, number>>;

// Guesses, not measurements: a cell of about six requests on top of Claude Code's own prompt, and a judge's one.
const CELL_TOKENS: Tokens = { input: 1000, cache_write_5m: 25_000, cache_read: 120_000, output: 2500 };
const RATING_TOKENS: Tokens = { cache_write_5m: 6000, output: 1500 };
export const MEDIUM_EFFECT = 0.5;

export function estimateCost({ plan, inputs }: Planned, home: Home) {
  const ratesOf = priceTable(readBoxFiles(home.defaults).walls?.value.model.prices);
  const costOf = (model: string, tokens: Tokens) =>
    sum(
      Object.entries(ratesOf(expandModelName(model))).map(([kind, rate]) => (tokens[kind as keyof Rates] ?? 0) * rate),
    ) / 1e6;
  const { probes } = inputs.suite;
  const cells = probes.length * plan.repeats * ARMS.length;
  const questions = probes.filter(({ kind }) => kind === "q").length;
  return {
    cells,
    ratings: cells * plan.judges.length,
    costUsd: cells * (costOf(plan.model, CELL_TOKENS) + sum(plan.judges.map((judge) => costOf(judge, RATING_TOKENS)))),
    /** The smallest true d that ships four times in five. Null if the questions are too few for any. */
    detectableEffect: detectableEffect(questions, plan.thresholds),
    /** How often a true d of 0.5 ships. */
    powerAtMediumEffect: computePower(MEDIUM_EFFECT, questions, plan.thresholds),
  };
}

/** The cap on a run for which the owner names none. */
export function defaultCostCap({ costUsd }: { costUsd: number }): number {
  return Math.ceil(2 * costUsd);
}
