import { describeDelivery } from "../../forges/github/delivery-event.ts";
import { describeEntry } from "../../journal/describe.ts";
import { html, type Markup } from "../../lib/markup.ts";
import { quotedLine, shortened, shortTime } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";
import { dollars } from "../../providers/totals.ts";
import { describeLoop } from "../../sessions/cli/describe-loop.ts";
import { describeNext } from "../../tasks/cli/report-lines.ts";
import { summarizeTasks } from "../../tasks/report.ts";
import type { BoxOverview } from "./overview.ts";
import { hourlyPlot, type Point } from "./plot.ts";

const ROWS = 8;
const TASK_ROWS = 12;
const when = (time: string) => shortTime(time).slice(5, 16);
const brief = (text: string, length: number) => shortened(text.replace(/\s+/g, " "), length);

function panel(title: string, rows: (string | number)[][], none: string, kind = ""): Markup {
  const table = html`<table>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table>`;
  return html`<div class="panel ${kind}"><h3>${title}</h3>${rows.length > 0 ? table : html`<p class="none">${none}</p>`}</div>`;
}

function inboxRows({ alerts, loop, proposals, wallsDown, warden }: BoxOverview): string[][] {
  return [
    ...(warden?.fault ? [["Fault", warden.fault]] : []),
    ...wallsDown.map((words) => ["Walls down", words]),
    ...loop.questions.map(({ id, text }) => [`Question ${id}`, brief(text, 400)]),
    ...proposals.map(({ id, reason, changes }) => [
      `Proposal ${id}`,
      `${changes.map(({ words }) => words).join(" ")} The agent's reason: ${quotedLine(reason, 200)}`,
    ]),
    ...alerts
      .filter(({ cause }) => cause !== "question" && cause !== "proposal")
      .map(({ text, next }) => ["Alert", `${text} Next: ${next}`]),
  ];
}

function tasksPanel({ box, tasks }: BoxOverview): Markup | undefined {
  const summary = summarizeTasks(tasks);
  if (!summary) return undefined;
  const { questions, reviews, failed, running, queued, finished } = tasks.groups;
  const waiting = [...questions, ...reviews];
  const all = [...waiting, ...failed.toReversed(), ...running, ...queued, ...finished.toReversed()];
  const rows = all
    .slice(0, TASK_ROWS)
    .map((task) => [task.id, brief(task.title, 70), task.detail, dollars(task.costUsd), describeNext(box.name, task)]);
  const more = all.length > rows.length ? [["", `and ${all.length - rows.length} more`]] : [];
  const title = `Tasks: ${summary}; ${dollars(tasks.costUsd)}`;
  return panel(title, [...rows, ...more], "None is due.", waiting.length > 0 ? "needs-you" : "");
}

function timelineRows({ sessions, deliveries }: BoxOverview): string[][] {
  const sessionRows = sessions.slice(-ROWS).map(({ startedAt, kind, outcome, commits, task }) => {
    const subjects = commits.map(({ subject }) => subject).join("; ");
    return [startedAt, `${kind}: ${outcome}`, brief(subjects || task, 120)];
  });
  const githubRows = deliveries.slice(-ROWS).map((one) => [one.time, "GitHub", brief(describeDelivery(one), 160)]);
  return [...sessionRows, ...githubRows]
    .sort(([a = ""], [b = ""]) => b.localeCompare(a))
    .slice(0, ROWS + 2)
    .map(([time = "", ...rest]) => [when(time), ...rest]);
}

export function boxView(overview: BoxOverview, nowMs: number): Markup {
  const { box, loop, warden, sessions, hosts, snapshots, storage, traffic, totals } = overview;
  const capUsd = warden?.logins?.spend?.capUsd;
  const latest = sessions.at(-1);
  const inbox = inboxRows(overview);
  const facts = [
    describeLoop(loop),
    `last 24 hours: ${overview.lastDay}`,
    totals?.todayUsd != null && `${dollars(totals.todayUsd)}${capUsd == null ? "" : ` of ${dollars(capUsd)}`} today`,
  ];
  const costs = overview.costs.map(({ time, microUsd }): Point => [time, microUsd / 1e6]);
  const used = (storage.history ?? []).map(({ time, usedBytes }): Point => [time, usedBytes]);
  const moved = traffic.map(({ time, bytesIn = 0, bytesOut = 0 }): Point => [time, bytesIn + bytesOut]);
  const plots = [
    { title: "Spend", format: dollars, points: costs, isUnknown: totals?.todayUsd == null },
    { title: "Storage", format: formatSize, points: used, isLevel: true },
    { title: "Traffic", format: formatSize, points: moved },
  ];
  const contacted = hosts.filter((host) => host.allowed > 0);
  const contactedRows = contacted.map((host) => [host.host, host.allowed, formatSize(host.bytesIn + host.bytesOut)]);
  const refused = hosts.filter((host) => host.refused > 0).sort((a, b) => b.refused - a.refused);
  const refusedRows = refused.map((host) => [host.host, host.refused, host.rules.join(", ")]);
  const snapshotRows = snapshots.map(({ id, bytes, good }) => [id, formatSize(bytes), good ? "" : "broken system"]);
  return html`<section>
    <h2>${box.name} <span class="state ${overview.state}">${overview.state}</span></h2>
    <p class="facts">${facts.filter(Boolean).join(" · ")}</p>
    ${loop.task && html`<p>Task: ${brief(loop.task.text, 300)}</p>`}
    ${tasksPanel(overview)}
    ${panel("Inbox and proposals", inbox, "Nothing needs you.", inbox.length > 0 ? "needs-you" : "")}
    <div class="row">${plots.map((plot) => hourlyPlot(plot, nowMs))}</div>
    <div class="row">
      <div class="panel"><h3>${latest?.outcome === "running" ? "Live session" : "Last session"}</h3><div class="session"><pre>${overview.transcript.map(describeEntry).join("\n") || "None yet."}</pre></div></div>
      ${panel("Sessions and deliveries (UTC)", timelineRows(overview), "None yet.")}
    </div>
    <div class="row">
      ${panel("Hosts contacted", contactedRows.slice(0, ROWS), "None.")}
      ${panel("Refused", refusedRows.slice(0, ROWS), "None.")}
      ${panel("Snapshots", snapshotRows.slice(-ROWS).reverse(), "None yet.")}
    </div>
  </section>`;
}
