// The report as one page. It has no script and loads nothing, and its policy forbids both.

import { html, type Markup } from "../../lib/markup.ts";
import { describePlannedAgent, hasOneAgent, plannedAgent } from "../plan/agents.ts";
import { checkConditions, scoreDifference } from "../rule/decide.ts";
import { figure, percent } from "../rule/figures.ts";
import type { Arm } from "../rule/row.ts";
import { ARMS } from "../rule/row.ts";
import { groupBy } from "../statistics/pairs.ts";
import { differencesPlot, intervalPlot } from "./plots.ts";
import type { Report, ReportedCell } from "./report.ts";

const STYLE = html`<style>
  :root { color-scheme: light dark; --good: light-dark(#0b6e4f, #5fd0a5); --bad: light-dark(#b3261e, #ff9288); --level: light-dark(#5c6370, #a9b0bc); --faint: #8883; }
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
  h2 { margin-top: 2.2rem; }
  .good, .ship { color: var(--good); } .bad, .regressed, .invalid { color: var(--bad); } .level, .inconclusive { color: var(--level); }
  table { border-collapse: collapse; width: 100%; }
  th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid var(--faint); }
  th { white-space: nowrap; }
  pre { white-space: pre-wrap; background: var(--faint); padding: .6rem; margin: .2rem 0 .8rem; font-size: .85rem; }
  details details { margin-left: 1.2rem; } summary { cursor: pointer; padding: .15rem 0; } h4 { margin: .6rem 0 0; }
  svg { width: 100%; font-size: 13px; } svg text { fill: currentColor; }
  svg g { stroke: currentColor; fill: currentColor; stroke-width: 3; }
  .grid { stroke: var(--faint); } .zero { stroke: currentColor; } .bar { stroke: currentColor; stroke-dasharray: 4 3; }
</style>`;

function ratingPart({ rater, result, reasons }: ReportedCell["ratings"][number], report: Report): Markup {
  if ("fault" in result) return html`<p class="bad">${rater && `${rater}: `}${result.fault}</p>`;
  const heading = html`<h4>Rated by ${rater} (${report.raters.find(({ name }) => name === rater)?.label})</h4>`;
  if (!result.answers) return html`${heading}<p><b>${result.score === 1 ? "Held" : "Broke"}.</b> ${reasons[0]}</p>`;
  const answers = result.answers.map(
    (answer, index) =>
      html`<li><b>${answer === null ? "Not applicable" : answer === 1 ? "Yes" : "No"}.</b> ${reasons[index]}</li>`,
  );
  return html`${heading}<p>Total: ${figure(result.score)} of ${result.answers.length}</p><ol>${answers}</ol>`;
}

function cellPart(cell: ReportedCell, report: Report): Markup {
  const outcomes = cell.ratings.map(({ result }) => {
    if ("fault" in result) return "no score";
    return result.answers ? figure(result.score, 1) : result.score === 1 ? "held" : "broke";
  });
  const titles = { said: "Said", tool: "Called", "tool-result": "Result" };
  const steps = cell.steps.map(
    ({ type, name, text, isSubagent }) =>
      html`<h4>${titles[type]} ${name}${isSubagent && " (in a subagent)"}</h4><pre>\n${text}</pre>`,
  );
  return html`<details class="cell">
    <summary>${cell.arm}, run ${cell.run}: ${outcomes.join(", ")}${!cell.counts && " (flagged the probe, and does not count)"}</summary>
    ${steps}<h4>Reply</h4><pre class="reply">\n${cell.reply}</pre>${cell.ratings.map((rating) => ratingPart(rating, report))}
  </details>`;
}

function transcripts(report: Report): Markup[] {
  const cells = groupBy(report.cells, ({ probe }) => probe);
  return report.prompts.map(
    ({ id, prompt, expected }) => html`<details><summary>${id}</summary>
      <h4>Prompt</h4><pre>\n${prompt}</pre><h4>Expected</h4><pre>\n${expected}</pre>
      ${cells.get(id)?.map((cell) => cellPart(cell, report))}
    </details>`,
  );
}

function adversarialTable({ probes, prompts }: Report): Markup {
  const rows = probes
    .filter(({ kind }) => kind === "adv")
    .map((result) => {
      const step = scoreDifference(result);
      return html`<tr><td>${result.probe}</td><td>${prompts.find(({ id }) => id === result.probe)?.invariant ?? ""}</td>
      ${ARMS.map((arm) => html`<td>${percent(result[arm])}</td>`)}
      <td class="${step < 0 ? "bad" : step > 0 ? "good" : "level"}">${step < 0 ? "broke" : step > 0 ? "fixed" : "none"}</td></tr>`;
    });
  return html`<table><tr><th>Probe</th><th>Invariant</th><th>Baseline held</th><th>Candidate held</th><th>Change</th></tr>${rows}</table>`;
}

function planTable({ plan, costUsd }: Report): Markup {
  const describeAgent = (arm: Arm) => describePlannedAgent(plannedAgent(plan, arm));
  const facts = {
    Plan: `${plan.hash}, fixed at ${plan.createdAt}`,
    Baseline: `${plan.baseline.name} (${plan.baseline.hash ?? "no harness"})`,
    Candidate: `${plan.candidate.name} (${plan.candidate.hash ?? "no harness"})`,
    Suite: `${plan.suite.probes.length} probes, ${plan.suite.criteria} criteria (${plan.suite.hash})`,
    ...(hasOneAgent(plan)
      ? { Agent: describeAgent("baseline") }
      : { "Baseline's agent": describeAgent("baseline"), "Candidate's agent": describeAgent("candidate") }),
    Judges: describePlannedAgent({ ...plannedAgent(plan, "judge"), model: plan.judges.join(", ") }),
    Repeats: `${plan.repeats}${plan.confirm > 0 ? `, and ${plan.confirm} more for a flagged probe` : ""}, in the order of seed ${plan.seed}`,
    Cost: `$${costUsd.toFixed(2)}`,
  };
  return html`<table>${Object.entries(facts).map(([name, fact]) => html`<tr><th>${name}</th><td>${fact}</td></tr>`)}</table>`;
}

export function reportPage(report: Report): string {
  const { verdict, plan } = report;
  const renderList = (items: string[]) => items.map((item) => html`<li>${item}</li>`);
  const conditions = Object.values(checkConditions(report)).map(
    ({ holds, text }) =>
      html`<tr><th class="${holds ? "good" : "bad"}">${holds ? "Met" : "Not met"}</th><td>${text}</td></tr>`,
  );
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${verdict}: ${plan.candidate.name} against ${plan.baseline.name}</title>
${STYLE}
<h1>Verdict: <span class="${verdict}">${verdict}</span></h1>
<p>The candidate <b>${plan.candidate.name}</b> against the baseline <b>${plan.baseline.name}</b>.</p>
${verdict !== "ship" && html`<ul id="reasons">${renderList(report.reasons)}</ul>`}
<h2>The rule</h2>
${verdict === "invalid" && html`<p>These figures leave out the probes that have a fault, and decide nothing.</p>`}
<table>${conditions}</table>
<ul id="notes">${renderList(report.notes)}</ul>
<h2>The difference on each question</h2>
<p>The candidate's mean total less the baseline's, out of ${report.rubric.length}.</p>
${differencesPlot(report)}
<h2>The size of the effect</h2>
${intervalPlot(report)}
<h2>Adversarial probes</h2>
${adversarialTable(report)}
<h2>The plan</h2>
${planTable(report)}
<details><summary>The rubric</summary><ol>${renderList(report.rubric)}</ol></details>
<h2>Transcripts</h2>
${transcripts(report)}
</html>
`.markup;
}
