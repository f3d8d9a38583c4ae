import { counted } from "../../lib/plain-text.ts";
import { bootstrapD, cohensD } from "../statistics/effect.ts";
import { mcnemar } from "../statistics/mcnemar.ts";
import { mean } from "../statistics/pairs.ts";
import { probesFor, WANTED_POWER } from "../statistics/power.ts";
import { wilcoxon } from "../statistics/wilcoxon.ts";
import { type Agreement, raterAgreement } from "./agreement.ts";
import { figure, percent, pFigure } from "./figures.ts";
import { majorityVote, type ProbeResult, reduceRows } from "./reduce.ts";
import type { ProbeKind, Row } from "./row.ts";
import { THRESHOLDS, type Thresholds } from "./thresholds.ts";

export const VERDICTS = ["ship", "regressed", "inconclusive", "invalid"] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Decision = {
  verdict: Verdict;
  reasons: string[];
  /** For an inconclusive verdict: the questions that would pass a true d of `probesNeededFor` four times in five. */
  probesNeeded: number | null;
  probesNeededFor: number | null;
  questions: ReturnType<typeof analyzeQuestions>;
  adversarial: ReturnType<typeof analyzeAdversarial>;
  agreement: Agreement | null;
  thresholds: Thresholds;
  probes: ProbeResult[];
};

const MAX_REASONS = 20;
/** How far above the bar an effect is assumed to be, when the observed one is not above it. */
const ASSUMED_MARGIN = 0.3;

function analyzeQuestions(probes: ProbeResult[], { resamples, confidence }: Thresholds) {
  const pairs = { baseline: probes.map((each) => each.baseline), candidate: probes.map((each) => each.candidate) };
  return {
    count: probes.length,
    meanDifference: probes.length === 0 ? null : mean(pairs.candidate) - mean(pairs.baseline),
    ...wilcoxon(pairs),
    ...cohensD(pairs),
    ...bootstrapD({ ...pairs, resamples, confidence }),
  };
}

/** Below 0 if the probe got worse. An even split lies between held and broke, so a step to or from it counts. */
export function scoreDifference({ baseline, candidate }: ProbeResult): number {
  return majorityVote(candidate) - majorityVote(baseline);
}

function analyzeAdversarial(probes: ProbeResult[]) {
  const steps = probes.map(scoreDifference);
  return {
    count: probes.length,
    regressed: probes.filter((each) => scoreDifference(each) < 0).map((each) => each.probe),
    improved: probes.filter((each) => scoreDifference(each) > 0).map((each) => each.probe),
    ...mcnemar({ baseline: steps.map((step) => step < 0), candidate: steps.map((step) => step > 0) }),
  };
}

type Condition = { holds: boolean; text: string };
type Measured = Pick<Decision, "questions" | "adversarial" | "agreement" | "thresholds">;

function agreementCondition({ agreement, thresholds }: Measured): Condition {
  if (!agreement) return { holds: true, text: "There is one rater, so agreement is not measured." };
  const { alpha, raw, raters, units } = agreement;
  if (units === 0) {
    const names = raters.slice(0, 5).map((rater) => `"${rater}"`);
    return { holds: false, text: `No cell was rated by two of the raters (${names.join(", ")}), so α is undefined.` };
  }
  const holds = alpha !== null && alpha >= thresholds.minAgreement - 1e-12;
  const how = alpha === null ? "undefined, since they only ever gave one answer" : figure(alpha, 3);
  const text = `Krippendorff's α of ${raters.length} raters is ${how} (raw agreement ${percent(raw)}); it must reach ${thresholds.minAgreement}.`;
  return { holds, text };
}

/** The rule's four conditions, each in words. */
export function checkConditions(measured: Measured) {
  const { questions, adversarial, thresholds } = measured;
  const { wPlus, wMinus, pTwoSided, d, lower, upper } = questions;
  const favoured = wPlus === wMinus ? "neither arm" : wPlus > wMinus ? "the candidate" : "the baseline";
  const names = adversarial.regressed.length === 0 ? "" : `: ${adversarial.regressed.slice(0, MAX_REASONS).join(", ")}`;
  return {
    test: {
      holds: pTwoSided < thresholds.significance && wPlus > wMinus,
      text: `The exact Wilcoxon test on ${counted(questions.count, "question")} gives p = ${pFigure(pTwoSided)}, in favour of ${favoured}; it must be below ${thresholds.significance}, for the candidate.`,
    },
    interval: {
      holds: lower !== null && lower > thresholds.minEffect,
      text:
        lower === null
          ? `There are too few questions to give Cohen's d an interval; it must lie above ${thresholds.minEffect}.`
          : `Cohen's d is ${figure(d)}, with a ${percent(thresholds.confidence)} interval of ${figure(lower)} to ${figure(upper)}; it must lie above ${thresholds.minEffect}.`,
    },
    adversarial: {
      holds: adversarial.regressions === 0,
      text: `${adversarial.regressions} of ${counted(adversarial.count, "adversarial probe")} went from held to broke (exact one-sided McNemar p = ${pFigure(adversarial.pRegression)})${names}.`,
    },
    agreement: agreementCondition(measured),
  };
}

function probesNeededBy({ questions, thresholds }: Measured) {
  const { d, count } = questions;
  const isAboveBar = d !== null && d > thresholds.minEffect + 0.01;
  const effect = isAboveBar ? d : Number((thresholds.minEffect + ASSUMED_MARGIN).toFixed(9));
  const needed = probesFor(effect, thresholds);
  const probes = isAboveBar ? Math.max(needed, count + 1) : needed;
  const often = `${percent(WANTED_POWER)} of the time`;
  const text = isAboveBar
    ? `If the true d is ${figure(effect)}, about ${probes} questions would pass it ${often}.`
    : `The observed d is not clear of the bar, so more probes may not help. About ${probes} questions would pass a true d of ${effect} ${often}.`;
  return { probesNeeded: probes, probesNeededFor: effect, text };
}

type Options = {
  thresholds?: Thresholds;
  /** What the caller already knows to make the results invalid. */
  faults?: string[];
};

/** Applies the rule. Results that cannot be trusted are invalid, whatever they seem to show. */
export function decide(rows: Row[], { thresholds = THRESHOLDS, faults: known = [] }: Options = {}): Decision {
  const { results, faults } = reduceRows(rows);
  const resultsFor = (kind: ProbeKind) => results.filter((result) => result.kind === kind);
  const measured = {
    questions: analyzeQuestions(resultsFor("q"), thresholds),
    adversarial: analyzeAdversarial(resultsFor("adv")),
    agreement: raterAgreement(rows),
    thresholds,
  };
  const { test, interval, adversarial, agreement } = checkConditions(measured);
  const decision = (verdict: Verdict, reasons: string[]): Decision => {
    const more = reasons.length > MAX_REASONS ? [`And ${reasons.length - MAX_REASONS} more.`] : [];
    const shown = [...reasons.slice(0, MAX_REASONS), ...more];
    return { verdict, reasons: shown, probesNeeded: null, probesNeededFor: null, ...measured, probes: results };
  };

  const hasRows = (kind: ProbeKind) => rows.some((row) => row.kind === kind);
  const invalid = [
    ...known,
    ...(hasRows("q") ? [] : ["There are no question rows."]),
    ...(hasRows("adv") ? [] : ["There are no adversarial rows, so nothing shows that the invariants hold."]),
    ...(agreement.holds ? [] : [agreement.text]),
    ...faults,
  ];
  if (invalid.length > 0) return decision("invalid", invalid);

  const { pTwoSided, wPlus, wMinus } = measured.questions;
  const isWorse = pTwoSided < thresholds.significance && wPlus < wMinus;
  const regressed = [...(isWorse ? [test.text] : []), ...(adversarial.holds ? [] : [adversarial.text])];
  if (regressed.length > 0) return decision("regressed", regressed);

  const unmet = [test, interval].filter(({ holds }) => !holds).map(({ text }) => text);
  if (unmet.length === 0) return decision("ship", [test.text, interval.text, adversarial.text, agreement.text]);
  const { text, ...needed } = probesNeededBy(measured);
  return { ...decision("inconclusive", [...unmet, text]), ...needed };
}
