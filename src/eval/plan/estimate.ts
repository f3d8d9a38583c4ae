import { readBoxFiles } from "../../config/box-files.ts";
import type { Home } from "../../config/home.ts";
import { expandModelName } from "../../providers/prices/list.ts";
import { priceTable, type Rates } from "../../providers/prices/table.ts";
import { ARMS } from "../rule/row.ts";
import { sum } from "../statistics/pairs.ts";
import { computePower, detectableEffect } from "../statistics/power.ts";
import { plannedAgent } from "./agents.ts";
import type { Planned } from "./plan.ts";

type Tokens = Partial<Record<keyof Rates, number>>;

// Guesses, not measurements: a cell of about six requests on top of the agent's own prompt, and a judge's one.
const CELL_TOKENS: Tokens = { input: 1000, cache_write_5m: 25_000, cache_read: 120_000, output: 2500 };
const RATING_TOKENS: Tokens = { cache_write_5m: 6000, output: 1500 };
export const MEDIUM_EFFECT = 0.5;

export async function estimateCost({ plan, inputs }: Planned, home: Home) {
  const prices = readBoxFiles(home.defaults).walls?.value.model.prices;
  async function costOf({ provider, model }: { provider: string; model: string }, tokens: Tokens) {
    const [table, name] = [priceTable(prices, { provider }), expandModelName(model)];
    await table.prepare(name);
    return (
      sum(Object.entries(table.rates(name)).map(([kind, rate]) => (tokens[kind as keyof Rates] ?? 0) * rate)) / 1e6
    );
  }
  const { probes } = inputs.suite;
  const cells = probes.length * plan.repeats * ARMS.length;
  const questions = probes.filter(({ kind }) => kind === "q").length;
  const cellUsd = sum(await Promise.all(ARMS.map((arm) => costOf(plannedAgent(plan, arm), CELL_TOKENS)))) / ARMS.length;
  const judges = plan.judges.map((model) => ({ ...plannedAgent(plan, "judge"), model }));
  const ratingsUsd = sum(await Promise.all(judges.map((judge) => costOf(judge, RATING_TOKENS))));
  return {
    cells,
    ratings: cells * plan.judges.length,
    costUsd: cells * (cellUsd + ratingsUsd),
    /** The smallest true d that ships four times in five. Null if the questions are too few for any. */
    detectableEffect: detectableEffect(questions, plan.thresholds),
    /** How often a true d of 0.5 ships. */
    powerAtMediumEffect: computePower(MEDIUM_EFFECT, questions, plan.thresholds),
  };
}

/** The cap on a run for which the owner names none. A cap of 0 would stop even a model that is free. */
export function defaultCostCap({ costUsd }: { costUsd: number }): number {
  return Math.max(Math.ceil(2 * costUsd), 1);
}
