// The sessions on each task's record, with their costs kept equal to the ledger's.
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionEnd } from "../../../journal/entry.ts";
import { readLedger } from "../../../providers/control/read-ledger.ts";
import { sessionCosts } from "../../../providers/totals.ts";
import type { Warden } from "../../../warden/context.ts";
import { isBudgetSpent, type Task, type TaskSession, withSession } from "../../task.ts";
import type { Queue } from "../queue.ts";

const METER_EVERY_MS = 3000;
/** A request can be charged after its session was killed. */
const METER_AFTER_END_MS = 20_000;
const WAIT_FOR_LEDGER_MS = 10 * 60_000;

export type SessionRecords = ReturnType<typeof openSessionRecords>;
type End = Pick<SessionEnd, "outcome" | "commits" | "areCommitsUnknown" | "costUsd"> & { time?: string };

const NOT_RECORDED: End = { outcome: "interrupted", commits: [], areCommitsUnknown: true };

export function openSessionRecords(warden: Warden, queue: Queue) {
  const known = new Map<string, { task: string; costUsd: number }>();
  /** The sessions whose cost may yet change, each with the time at which that is over. */
  const live = new Map<string, number>();
  let isMetering = false;

  function change(task: string, session: string, fields: Partial<TaskSession>): void {
    if (queue.find(task)) queue.change(task, (old) => withSession(old, session, fields));
  }

  async function meter(): Promise<void> {
    const startedAtMs = performance.now();
    const before = new Map(known);
    const ledger = await readLedger(warden.engine, (await warden.installed()).name);
    const costs = sessionCosts(ledger);
    for (const [id, { task, costUsd: old }] of ledger ? before : []) {
      // The ledger forgets old sessions, and it drops a first charge that it has taken back.
      const costUsd = costs.get(id) ?? (live.has(id) ? 0 : old);
      // The session's end may have brought a newer figure meanwhile.
      if (costUsd !== old && known.get(id)?.costUsd === old) change(task, id, { costUsd });
    }
    for (const [id, untilMs] of live) if (untilMs + (ledger ? 0 : WAIT_FOR_LEDGER_MS) < startedAtMs) live.delete(id);
  }

  async function keepMetering(): Promise<void> {
    if (isMetering) return;
    isMetering = true;
    while (live.size > 0) await sleep(METER_EVERY_MS).then(meter);
    isMetering = false;
  }

  function watch(task: Task): void {
    for (const { id, endedAt, costUsd } of task.sessions) {
      known.set(id, { task: task.id, costUsd });
      if (!endedAt) live.set(id, Infinity);
      else if (live.get(id) === Infinity) live.set(id, performance.now() + METER_AFTER_END_MS);
    }
    void keepMetering();
  }

  /** Closes what is still open as the journal has it. No session of the task may be running. */
  function closeAll(task: string): void {
    const open = queue.find(task)?.sessions.filter(({ endedAt }) => !endedAt) ?? [];
    const ends = open.length > 0 ? warden.journal.events().filter((entry) => entry.type === "session-ended") : [];
    for (const { id } of open) {
      const end = ends.findLast(({ session }) => session === id);
      // The meter may have a later cost than the journal.
      close(task, id, end ? { ...end, costUsd: undefined } : NOT_RECORDED);
    }
  }

  function close(task: string, id: string, { outcome, commits, areCommitsUnknown, costUsd, time }: End): void {
    const ended = {
      endedAt: time ?? new Date().toISOString(),
      outcome,
      commits: areCommitsUnknown ? undefined : commits.length,
    };
    change(task, id, costUsd === undefined ? ended : { ...ended, costUsd });
  }

  const stored = queue.rows().flatMap(({ id, sessionCount }) => (sessionCount > 0 && queue.find(id)) || []);
  const abandoned = stored.filter(({ sessions }) => sessions.some(({ endedAt }) => !endedAt)).map(({ id }) => id);
  for (const task of stored) watch(task);
  queue.onChange(watch);

  return {
    open(task: string, id: string, briefedUpTo?: number): void {
      queue.change(task, (old, now) => ({
        ...old,
        sessions: [...old.sessions, { id, startedAt: now.toISOString(), costUsd: 0, briefedUpTo }],
      }));
    },
    close,
    closeAll,
    /** For a warden that has just started, once the last one's sessions are ended. */
    async closeAbandoned(): Promise<void> {
      abandoned.forEach(closeAll);
      if (known.size > 0) await meter();
    },
    isBudgetSpent(task: string, id: string, costUsd: number): boolean {
      const found = queue.find(task);
      return found !== undefined && isBudgetSpent(withSession(found, id, { costUsd }));
    },
  };
}
