import { join, resolve } from "node:path";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { defaultSettings } from "../../config/box-files.ts";
import { resolveHome } from "../../config/home.ts";
import { suiteFolder } from "../../lib/package-files.ts";
import { counted, shellWord } from "../../lib/plain-text.ts";
import type { ArmOutline } from "../plan/arm.ts";
import { defaultCostCap, estimateCost, MEDIUM_EFFECT } from "../plan/estimate.ts";
import { isSelfComparison, makePlan, savePlan } from "../plan/plan.ts";
import { figure } from "../rule/figures.ts";
import { THRESHOLDS, type Thresholds } from "../rule/thresholds.ts";
import { WANTED_POWER } from "../statistics/power.ts";
import { plansFolder } from "./with-attempt.ts";

const DEFAULT_JUDGE = "sonnet";

type Options = BoxOptions &
  Pick<Thresholds, "significance" | "minEffect" | "minAgreement"> & {
    baseline: string;
    candidate: string;
    suite?: string;
    repeats: number;
    confirm?: number;
    seed: number;
    model?: string;
    judge?: string[];
    out?: string;
  };

export async function planEval(options: Options): Promise<void> {
  const home = resolveHome(process.env);
  const { baseline, candidate, significance, minEffect, minAgreement, repeats, confirm = 0, seed } = options;
  const { warnings, ...planned } = await makePlan(
    { baseline, candidate, suite: resolve(options.suite ?? suiteFolder()) },
    {
      thresholds: { ...THRESHOLDS, significance, minEffect, minAgreement },
      repeats,
      confirm,
      seed,
      model: options.model ?? defaultSettings(home).model,
      judges: options.judge ?? [DEFAULT_JUDGE],
    },
  );
  const { plan } = planned;
  const id = plan.hash.slice(0, 12);
  const folder = resolve(options.out ?? join(plansFolder(home), id));
  const estimate = estimateCost(planned, home);
  savePlan(folder, planned);

  for (const warning of warnings) note(`Warning: ${warning}`);
  if (options.json) return sayJson({ ...plan, folder, estimate, warnings });
  const { cells, ratings, costUsd, detectableEffect, powerAtMediumEffect } = estimate;
  const often = (share: number) => `${Math.round(share * 100)}% of the time`;
  const describeArm = ({ name, hash }: ArmOutline) => `${name} (${hash?.slice(0, 12) ?? "no harness"})`;
  const summary = {
    plan: `${id}, in ${folder}`,
    baseline: describeArm(plan.baseline),
    candidate: describeArm(plan.candidate),
    cells: `${cells}: ${counted(plan.suite.probes.length, "probe")}, ${counted(repeats, "repeat")}, two arms, on ${plan.model}`,
    ratings: `${ratings}, by ${plan.judges.join(" and ")}`,
    "to pass": `p < ${significance}, the interval of d above ${minEffect}, no adversarial probe broken, α ≥ ${minAgreement} between raters`,
    "can detect":
      detectableEffect === null
        ? "nothing: the questions are too few"
        : `a true d of ${figure(detectableEffect)}, ${often(WANTED_POWER)}; one of ${MEDIUM_EFFECT} passes about ${often(powerAtMediumEffect)}`,
    "estimated cost": `roughly $${costUsd.toFixed(2)}; the run stops at $${defaultCostCap(estimate)}, or at --max-cost`,
  };
  sayTable(Object.entries(summary));
  if (isSelfComparison(plan))
    say("The baseline and the candidate are the same harness, so this run can only find flaky probes.");
  say(`Next: \`walledbox eval run ${options.out ? shellWord(folder) : id}\``);
}
