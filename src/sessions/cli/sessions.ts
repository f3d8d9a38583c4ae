import type { Command } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { JOURNAL, readEvents, readWardenFiles } from "../../journal/cli/read-journal.ts";
import { describeEntry, describeSettingProblem, quoted, withTime } from "../../journal/describe.ts";
import { type JournalEntry, journalRecord } from "../../journal/entry.ts";
import { isWardenAlive, type SessionRecord, sessionsIn, withCost } from "../../journal/sessions.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { readCosts } from "../../providers/cli/read-costs.ts";
import { dollars } from "../../providers/dollars.ts";
import { describeLastDay } from "../../providers/totals.ts";
import { isTaskId } from "../../tasks/cli/read-tasks.ts";

type Options = BoxOptions & { all?: boolean; prompt?: boolean };

const SHOWN = 30;

function formatDuration({ startedAt, endedAt }: SessionRecord): string {
  if (!endedAt) return "";
  const seconds = Math.max(Math.round((Date.parse(endedAt) - Date.parse(startedAt)) / 1000), 0);
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

function formatCommits({ commits, areCommitsUnknown, outcome }: SessionRecord): string {
  if (outcome === "running") return "";
  return areCommitsUnknown ? "?" : String(commits.length);
}

function list(all: SessionRecord[], options: Options): void {
  const shown = options.all ? all : all.slice(-SHOWN);
  sayTable([
    ["SESSION", "KIND", "OUTCOME", "LENGTH", "COST", "COMMITS", "TASK"],
    ...shown.map((session) => [
      session.id,
      session.kind,
      session.outcome,
      formatDuration(session),
      session.costUsd === null ? "" : `$${session.costUsd.toFixed(2)}`,
      formatCommits(session),
      [session.taskId, shortened(session.task.replace(/\s+/g, " "), 40)].filter(Boolean).join(" "),
    ]),
  ]);
  if (shown.length < all.length) say(`These are the last ${shown.length} of ${all.length}. --all lists every one.`);
  if (all.at(-1)?.outcome === "interrupted" && !all.at(-1)?.endedAt)
    say("The last session was cut short. Its commits are counted when the box is next started.");
}

function explainLast(all: SessionRecord[]): void {
  const last = all.findLast(({ endedAt }) => endedAt);
  if (!last) return;
  const reasons = last.settingProblems.map(describeSettingProblem);
  if (last.outcome === "failed" || last.outcome === "stalled") reasons.push(last.summary);
  if (reasons.length > 0) say(`\nAbout session ${last.id}:\n${quoted("  | ", reasons.join("\n"))}`);
}

async function show(engine: Engine, box: string, session: SessionRecord, events: JournalEntry[], options: Options) {
  const transcript = journalRecord.parseLines(await readWardenFiles(engine, box, [JOURNAL.transcript(session.id)]));
  if (options.json) return sayJson({ ...session, transcript });
  const [start, end] = events.filter((entry) => "session" in entry && entry.session === session.id);
  for (const entry of [start, ...transcript, end]) {
    if (!entry) continue;
    const text = entry.type === "prompt" && options.prompt ? quoted("prompt: ", entry.text) : describeEntry(entry);
    say(withTime(entry.time, text));
  }
  if (!end && session.costUsd !== null) say(`It has cost ${dollars(session.costUsd)}.`);
  if (transcript.length === 0) say("Its transcript is no longer kept.");
}

async function sessions(id: string | undefined, options: Options): Promise<void> {
  const { engine, box } = await openBox(options);
  const events = await readEvents(engine, box.name);
  const { bySession, totals } = await readCosts(engine, box, events);
  const all = sessionsIn(events, isWardenAlive(box), bySession);
  if (id === undefined && options.json) return sayJson({ sessions: all, spending: totals ?? null });
  if (id === undefined) {
    if (all.length > 0) list(all, options);
    else say("No session has run in this box.");
    if (totals && (totals.lastDayUsd > 0 || totals.todayUsd === null)) say(`Last 24 h: ${describeLastDay(totals)}.`);
    return explainLast(all);
  }
  const session = all.findLast((each) => id === "last" || each.id === id || each.id.endsWith(`-${id}`));
  if (!session) {
    const see = commandFor(box.name, isTaskId(id) ? `logs ${id}` : "sessions");
    throw new Failure(`There is no session "${id}".`, { next: `See ${see}.` });
  }
  return show(
    engine,
    box.name,
    session,
    events.map((entry) => withCost(entry, bySession)),
    options,
  );
}

export function define(command: Command): void {
  command
    .argument("[session]", 'the session to show: its id, the last part of that, or "last"')
    .option("--all", `list every session, not only the last ${SHOWN}`)
    .option("--prompt", "also show the session's prompt")
    .action(sessions);
}
