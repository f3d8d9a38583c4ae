import { inline } from "../lib/markdown.ts";
import { describeEvidence } from "./claims.ts";
import type { RunContext } from "./environment.ts";
import type { Filing } from "./file-issues.ts";
import type { AuditSpec, RunReport } from "./protocol.ts";
import { countByStage, type Judged } from "./verdicts.ts";

export type Findings = {
  commit: string;
  claims: Judged[];
  summary: string;
  /** What the critics held against the orchestrator's synthesis. */
  criticism: string[];
  failedStages: { stage: string; problem: string }[];
  issues: Filing[];
};

const HEADINGS = {
  accepted: "Accepted",
  refuted: "Refuted",
  duplicate: "Duplicates",
  taste: "Cut as taste",
  unreviewed: "Not reviewed",
};

export function auditReport(context: RunContext, { models, agents }: AuditSpec, findings: Findings): RunReport {
  const { commit, claims, summary, criticism, failedStages, issues } = findings;
  const funnel = countByStage(claims);
  const counts = `${funnel.raised} raised, ${funnel.duplicates} duplicates, ${funnel.refuted} refuted, ${funnel.taste} cut as taste, ${funnel.accepted} accepted`;
  const describe = ({ id, title, stage, harm, reason, by, fate, evidence }: Judged) => {
    const filing = issues.find(({ claim }) => claim === id);
    const issue = filing ? ` Issue ${filing.number}${filing.isNew ? "" : ", filed before"}.` : "";
    const head = `### ${id}. ${inline(title)}\n\n${inline(harm)}\n\nRaised in ${stage}, decided by ${by}: ${inline(reason)}${issue}`;
    return [head, ...(fate === "accepted" ? evidence.map(describeEvidence) : [])];
  };
  const list = (title: string, lines: string[]) =>
    lines.length > 0 ? [`## ${title}`, lines.map((line) => `- ${inline(line)}`).join("\n")] : [];
  const failures = failedStages.map(({ stage, problem }) => `${stage}: ${problem}`);
  const markdown = [
    `# Audit ${context.id}`,
    `Commit ${commit}. Claims: ${counts}. Cost: $${context.costUsd().toFixed(2)}. Evidence is checked by code; every other ruling is model-labelled.`,
    inline(summary),
    ...list("Stages that failed", failures),
    ...list("The critics on the synthesis", criticism),
    ...Object.entries(HEADINGS).flatMap(([fate, heading]) => {
      const some = claims.filter((claim) => claim.fate === fate);
      return some.length > 0 ? [`## ${heading}`, ...some.flatMap(describe)] : [];
    }),
  ];
  return {
    isWhole: failedStages.length === 0,
    summary: counts,
    markdown: markdown.filter(Boolean).join("\n\n"),
    json: { funnel, models, agents, ...findings },
  };
}
