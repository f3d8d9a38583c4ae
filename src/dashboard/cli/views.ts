// Each view, from the functions that its command uses.

import * as z from "zod";
import { readSnapshots } from "../../backups/cli/records.ts";
import { REASONS, snapshotReport } from "../../backups/snapshot.ts";
import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { possibleRecipients } from "../../inbox/owner-words.ts";
import { JOURNAL, readWardenFiles } from "../../journal/cli/read-journal.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine, shellWord, shortened } from "../../lib/plain-text.ts";
import { sumByHost } from "../../network/by-host.ts";
import { refreshAttempts, WATCH_EVERY_MS } from "../../network/cli/fresh-attempts.ts";
import { readRecentTraffic } from "../../network/cli/recent-traffic.ts";
import { paired } from "../../network/cli/select.ts";
import type { NetEvent } from "../../network/net-event.ts";
import { parseHost } from "../../policy/host.ts";
import { recordedStorage, storageReport } from "../../storage/cli/status.ts";
import { readComparison } from "../../tasks/cli/compare.ts";
import { describeHold } from "../../tasks/cli/hold.ts";
import { findTask, isTaskId } from "../../tasks/cli/read-tasks.ts";
import { describeCheck } from "../../tasks/cli/show.ts";
import { attemptsWith } from "../../tasks/comparison.ts";
import { describeCritique } from "../../tasks/describe.ts";
import { toRow } from "../../tasks/task-list.ts";
import { refLine } from "../../undo/cli/describe-changes.ts";
import { readChanges } from "../../undo/cli/read-changes.ts";
import { SESSIONS_PER_PAGE, type ViewName, type Views } from "../api.ts";
import { cutDiff } from "../cut-diff.ts";
import { commandLine, forBox } from "../prose.ts";
import { BY_DAY, BY_HOUR, sumBySteps } from "../series.ts";
import { toCard, withAdviceFor } from "../task-card.ts";
import { sliceTranscript } from "../transcript.ts";
import type * as View from "../views.ts";
import type { Records } from "./records.ts";
import { Refusal, type Route, route } from "./routes.ts";
import { readAccounts, readSpend } from "./summary.ts";
import { readWaiting } from "./waiting.ts";
import type { Boxes } from "./watch-boxes.ts";

const MAX_TITLE_LENGTH = 300;
const MAX_REFUSED = 100;
const MAX_COSTLY_TASKS = 20;

const name = z.string().min(1).max(200);
const wholeNumber = z.coerce.number().int();
const inBox = z.object({ box: name });

async function requireTask({ engine, box }: OpenBox, id: string) {
  const task = await findTask(engine, box.name, id);
  if (task) return task;
  throw new Refusal(404, `There is no task ${quotedLine(id, 100)}.`);
}

/** Only an id that the journal has becomes part of a path. */
async function requireSession({ box }: OpenBox, records: Records, id: string) {
  const session = (await readAccounts(box, records)).sessions.findLast((each) => each.id === id);
  if (session) return session;
  throw new Refusal(404, `There is no session ${quotedLine(id, 100)}.`);
}

async function taskDetail(opened: OpenBox, records: Records, id: string): Promise<View.TaskDetail> {
  const task = withAdviceFor(opened.box.name, await requireTask(opened, id));
  const pull = commandLine(opened.box.name, task.branch ? `pull ${id}` : "pull");
  const { tasks } = await records.tasks();
  const { heldBecause } = tasks.find((row) => row.id === id) ?? {};
  return {
    task,
    card: toCard({ ...toRow(task), heldBecause }),
    check: describeCheck(task),
    critic: describeCritique(task) ?? null,
    attempts: attemptsWith(task, tasks).map(toCard),
    pull: task.sessions.length > 0 ? pull : null,
  };
}

async function sessionPage({ box }: OpenBox, records: Records, asked = 1, task?: string): Promise<View.SessionPage> {
  const all = (await readAccounts(box, records)).sessions.filter(({ taskId }) => !task || taskId === task).reverse();
  const pages = Math.max(Math.ceil(all.length / SESSIONS_PER_PAGE), 1);
  const page = Math.min(asked, pages);
  const shown = all.slice((page - 1) * SESSIONS_PER_PAGE, page * SESSIONS_PER_PAGE);
  const sessions = shown.map((session) => ({ ...session, task: shortened(session.task, MAX_TITLE_LENGTH) }));
  return { sessions, page, pages, total: all.length };
}

async function inbox({ box }: OpenBox, records: Records): Promise<View.Inbox> {
  const [waiting, loop, { tasks }] = await Promise.all([
    readWaiting(box.name, records),
    records.loop(),
    records.tasks(),
  ]);
  return {
    waiting,
    messages: loop.messages.map(({ id, timeMs, text }) => ({ id, time: new Date(timeMs).toISOString(), text })),
    recipients: possibleRecipients(loop, tasks).map(({ id, title, state }) => ({ id, title, state })),
  };
}

async function network({ engine, box }: OpenBox): Promise<View.Network> {
  // If it finds any, the log changes, and the page is told.
  void refreshAttempts(engine, box, WATCH_EVERY_MS);
  const traffic = await readRecentTraffic(engine, box);
  const events: NetEvent[] = [];
  for await (const event of paired(traffic.toReversed())) events.push(event);
  const since = traffic[0]?.time ?? null;
  const span = { ...BY_HOUR, nowMs: Date.now(), knownSinceMs: since ? Date.parse(since) : 0 };
  const hourly = (key: "bytesIn" | "bytesOut") =>
    sumBySteps(
      events.map((event) => [event.time, event[key] ?? 0]),
      span,
    );
  // The box chooses the name, and the owner may paste the command.
  const why = (host: string) =>
    /^\w/.test(host) && parseHost(host) ? commandLine(box.name, `why ${shellWord(host)}`) : null;
  return {
    since,
    hosts: (await sumByHost(events)).map((totals) => ({
      ...totals,
      why: totals.refused > 0 ? why(totals.host) : null,
    })),
    bytesIn: hourly("bytesIn"),
    bytesOut: hourly("bytesOut"),
    refused: events.filter(({ verdict }) => verdict === "refused").slice(0, MAX_REFUSED),
  };
}

async function spending({ box }: OpenBox, records: Records, spend: View.Spend | null): Promise<View.Spending> {
  const [{ byTime }, { tasks }] = await Promise.all([readAccounts(box, records), records.tasks()]);
  const amounts = byTime.map(({ time, microUsd }): [string, number] => [time, microUsd]);
  function inDollars(steps: typeof BY_HOUR): View.Series {
    const series = sumBySteps(amounts, {
      ...steps,
      nowMs: Date.now(),
      knownSinceMs: spend?.todayUsd == null ? Infinity : 0,
    });
    return { ...series, values: series.values.map((microUsd) => microUsd && microUsd / 1e6) };
  }
  const costly = tasks.filter(({ costUsd }) => costUsd > 0).sort((a, b) => b.costUsd - a.costUsd);
  return {
    spend,
    byHour: inDollars(BY_HOUR),
    byDay: inDollars(BY_DAY),
    tasks: costly
      .slice(0, MAX_COSTLY_TASKS)
      .map(({ id, title, state, costUsd, sessionCount }) => ({ id, title, state, costUsd, sessionCount })),
  };
}

async function storage(boxes: Boxes, opened: OpenBox, records: Records): Promise<View.Storage> {
  const { engine, box } = opened;
  const [recorded, warden, installed] = await Promise.all([
    recordedStorage(engine, box.name),
    boxes.warden(opened),
    records.installed(),
  ]);
  if (!installed)
    throw new Failure("The box was only partly created.", { next: `Run ${commandFor(box.name, "start")}.` });
  const status = { ...recorded, freeBytes: warden?.storage.freeBytes ?? recorded.freeBytes };
  const { level, budgetBytes, freeBytes, reserveBytes } = storageReport(status, installed).json;
  const { measurement = null, history = [] } = status;
  return { measurement, level, budgetBytes, freeBytes, reserveBytes, history };
}

async function snapshots(opened: OpenBox): Promise<View.Snapshots> {
  const { name } = opened.box;
  const listed = (await readSnapshots(opened)).map((snapshot) => ({
    ...snapshotReport(snapshot),
    why: REASONS[snapshot.reason],
    restore: commandLine(name, `restore ${snapshot.id}`),
  }));
  return { snapshots: listed.reverse(), take: commandLine(name, "snapshot") };
}

export function createViews(boxes: Boxes): { [Name in ViewName]: Route<Views[Name]["result"]> } {
  const view = <Query extends { box: string }, Result>(
    schema: z.ZodType<Query>,
    read: (opened: OpenBox, records: Records, query: Query) => Promise<Result>,
  ) =>
    route(schema, async (query) => {
      const opened = await boxes.open(query.box);
      return read(opened, await boxes.records(opened), query);
    });

  return {
    overview: boxes.overview,
    tasks: view(inBox, async ({ box }, records) => {
      const list = await records.tasks();
      const hold = describeHold(box, list);
      return { tasks: list.tasks.map(toCard), hold: hold ? forBox(box.name, hold) : null };
    }),
    task: view(inBox.extend({ id: name }), (opened, records, { id }) => taskDetail(opened, records, id)),
    comparison: view(inBox.extend({ id: name }), async (opened, _, { id }) =>
      readComparison(opened, (await requireTask(opened, id)).id),
    ),
    diff: view(inBox.extend({ of: name }), async (opened, records, { box, of }) => {
      await (isTaskId(of) ? requireTask(opened, of) : requireSession(opened, records, of));
      const { changes, isFresh } = await readChanges(opened, of, true);
      return { ...cutDiff(changes, box, of), refLines: changes.refs.map(refLine), isFresh };
    }),
    sessions: view(
      inBox.extend({ page: wholeNumber.min(1).optional(), task: name.optional() }),
      (opened, records, { page, task }) => sessionPage(opened, records, page, task),
    ),
    transcript: view(
      inBox.extend({ session: name, from: wholeNumber.optional(), limit: wholeNumber.min(0).optional() }),
      async (opened, records, query) => {
        // In this order, a session that has ended comes with all of its entries.
        const session = await requireSession(opened, records, query.session);
        const text = await readWardenFiles(opened.engine, opened.box.name, [JOURNAL.transcript(session.id)]);
        return { session, ...sliceTranscript(text, session.startedAt, query) };
      },
    ),
    inbox: view(inBox, inbox),
    network: view(inBox, network),
    spending: view(inBox, async (opened, records) =>
      spending(opened, records, await readSpend(opened.box, records, await boxes.warden(opened))),
    ),
    storage: view(inBox, (opened, records) => storage(boxes, opened, records)),
    snapshots: view(inBox, snapshots),
  };
}
