export const ARMS = ["baseline", "candidate"] as const;
export type Arm = (typeof ARMS)[number];

/** A question, or an adversarial probe. */
export type ProbeKind = "q" | "adv";

/** A rater's answer to one criterion. Null is "not applicable". */
export type Answer = 0 | 1 | null;

/** One rater's view of one cell: a probe, run once, in one arm. */
export type Row = {
  probe: string;
  kind: ProbeKind;
  arm: Arm;
  run: string;
  rater: string;
  /** A question's total; 1 or 0 for an adversarial probe that held or broke. Or else why the cell cannot count. */
  result: { score: number; answers?: Answer[] } | { fault: string };
};

/** The share of "yes" among the criteria that apply, on the scale of the whole rubric. Undefined if none applies. */
export function sumAnswers(answers: Answer[]): number | undefined {
  const applicable = answers.filter((answer) => answer !== null);
  return applicable.length === 0 ? undefined : (yesesIn(answers) * answers.length) / applicable.length;
}

export function yesesIn(answers: Answer[]): number {
  return answers.filter((answer) => answer === 1).length;
}

/** The answers as a `criterion_scores` cell. */
export function answersText(answers: Answer[]): string {
  return answers.map((answer) => answer ?? "n/a").join(",");
}
