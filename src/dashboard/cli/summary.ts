import { chooseProvider } from "../../agents/choose.ts";
import { stateOf } from "../../box/cli/box-state.ts";
import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import type { WardenStatus } from "../../box/warden-protocol.ts";
import type { Box } from "../../engine/boxes.ts";
import { isWardenAlive, type SessionRecord, sessionsIn } from "../../journal/sessions.ts";
import { isKilled } from "../../kill/control/permit.ts";
import { focusOnProvider } from "../../login/status.ts";
import { dailyCapUsd } from "../../policy/model.ts";
import { costsIn } from "../../providers/cli/read-costs.ts";
import { isRunUnfinished, type LoopState } from "../../sessions/loop-state.ts";
import { summarizeLastDay } from "../../status/cli/last-day.ts";
import { decideWorkState } from "../../status/work-state.ts";
import { titleFrom } from "../../tasks/new-task.ts";
import { reportTasks, summarizeTasks, type TaskReport, usualSinceMs } from "../../tasks/report.ts";
import { forBox } from "../prose.ts";
import type { BoxSummary, Spend } from "../views.ts";
import type { Records } from "./records.ts";

/** The box's sessions and costs, as `sessions` and `status` give them. */
export async function readAccounts(box: Box, records: Records) {
  const [events, ledger] = await Promise.all([records.events(), records.ledger()]);
  const costs = costsIn(ledger, box, events);
  return { ...costs, events, sessions: sessionsIn(events, isWardenAlive(box), costs.bySession) };
}

/** The gate knows which login it has now. Without it, the cap is that for the login that was last used. */
export async function readSpend(box: Box, records: Records, warden: WardenStatus | undefined): Promise<Spend | null> {
  const [{ totals }, installed] = await Promise.all([readAccounts(box, records), records.installed()]);
  if (!totals || !installed) return null;
  const logins = warden?.logins && focusOnProvider(warden.logins, chooseProvider(installed));
  const { capUsd } = logins?.spend ?? { capUsd: dailyCapUsd(installed.walls.model, totals.atApiPrices) };
  return { ...totals, capUsd };
}

function findTask(loop: LoopState, { groups }: TaskReport, running: SessionRecord[]): BoxSummary["task"] {
  const own = loop.running?.kind === "task" ? undefined : loop.running?.task;
  const ofRun = isRunUnfinished(loop) ? loop.task : undefined;
  const unfinished = [...groups.running, ...groups.queued];
  const row = own
    ? unfinished.find(({ id }) => id === running[0]?.taskId)
    : unfinished.find(({ source }) => !ofRun || (source.type === "run" && source.loopTask === ofRun.id));
  const text = own ?? ofRun?.text;
  if (row) return { id: row.id, title: row.title };
  return text === undefined ? null : { id: null, title: titleFrom(text) };
}

export const unreadSummary = ({ name, source, state }: Pick<Box, "name" | "source" | "state">): BoxSummary => ({
  ...{ name, source, state, isLoading: true, workState: "unknown", detail: "", isPaused: false, canAct: false },
  ...{ task: null, sessions: [], queue: "", lastDay: "", spend: null, wallsDown: [], problem: null, next: null },
});

/** Its records may be gone already. */
export function summarizeRemains(opened: OpenBox): BoxSummary {
  const state = stateOf(opened, undefined);
  const next = state === "destroying" ? null : `Finish with ${commandFor(opened.box.name, "destroy")}.`;
  const detail = `the box is ${state}`;
  return { ...unreadSummary(opened.box), isLoading: false, state, workState: "stopped", detail, next };
}

export async function readSummary(
  opened: OpenBox,
  records: Records,
  warden: WardenStatus | undefined,
): Promise<BoxSummary> {
  const { box, home } = opened;
  const [{ events, sessions, totals }, spend, loop, list, alerts, deliveries, wallsDown, installed] = await Promise.all(
    [
      readAccounts(box, records),
      readSpend(box, records, warden),
      records.loop(),
      records.tasks(),
      records.alerts(),
      records.deliveries(),
      records.wallsDown(),
      records.installed(),
    ],
  );
  const tasks = reportTasks(list, usualSinceMs(Date.now()));
  const state = stateOf(opened, warden);
  const provider = installed && chooseProvider(installed);
  const { workState, detail } = decideWorkState({ box, state, warden, provider, loop, tasks, alerts });
  const isWardenRunning = isWardenAlive(box);
  const running = sessions.filter(({ outcome }) => outcome === "running");
  const isDown = state === "stopped" || (state === "degraded" && !isWardenRunning);
  return {
    ...{ name: box.name, source: box.source, isLoading: false, state, workState, spend, wallsDown },
    detail: forBox(box.name, detail),
    isPaused: loop.isPaused,
    canAct: box.parts.warden === "running" && !isKilled(home),
    // The session of a warden that has ended stays in its record until the next start.
    task: findTask(isWardenRunning ? loop : { ...loop, running: undefined }, tasks, running),
    sessions: running.map(({ id, taskId, task, startedAt }) => ({ id, taskId, title: titleFrom(task), startedAt })),
    queue: summarizeTasks(tasks),
    lastDay: summarizeLastDay(events, deliveries, Date.now(), { isWardenRunning, totals }).words,
    problem: warden?.fault ? { cause: forBox(box.name, warden.fault) } : null,
    next: isDown ? `Start it with ${commandFor(box.name, "start")}.` : null,
  };
}
