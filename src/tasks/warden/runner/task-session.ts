import { requestIn } from "../../../agents/settings.ts";
import type { JournalEntry } from "../../../journal/entry.ts";
import type { SessionReport } from "../../../sessions/control/session.ts";
import type { Round } from "../../../sessions/warden/loop/round.ts";
import { runParallelSession } from "../../../sessions/warden/parallel-session.ts";
import { newSessionId } from "../../../sessions/warden/sessions.ts";
import { type Task, worktreeFolder } from "../../task.ts";
import { withMessage } from "../../transitions.ts";
import { writeTaskBriefing } from "./briefing.ts";
import { type RunnerContext, sweep } from "./context.ts";

type Order = { task: Task; check: string | undefined; round: Round; signal: AbortSignal };

/** A session that failed has an error in their place, which the next one cannot use. */
function withLastWords(task: Task, { result, summary }: SessionReport, now: Date): Task {
  const isRepeated = task.messages.findLast(({ type }) => type === "note")?.text === summary;
  return result?.isError === false && summary.trim() && !isRepeated ? withMessage(task, "note", summary, now) : task;
}

/** Runs one session of a queued task, and resolves once its mail and its cost are on the task's record. */
export async function runTaskSession(context: RunnerContext, { task, check, round, signal }: Order) {
  const { warden, queue, mail, loop, records } = context;
  const installed = await warden.installed();
  const [id, startedAtMs] = [newSessionId(), Date.now()];
  const lastGiven = task.messages.at(-1)?.id ?? 0;
  let isTold = false;
  function markTold(): void {
    if (!isTold && queue.find(task.id))
      queue.change(task.id, (old) => ({ ...old, toldUpTo: Math.max(old.toldUpTo, lastGiven) }));
    isTold = true;
  }
  // At once, or the owner's words would be handed to the session a second time.
  function onEntry({ type }: JournalEntry): void {
    if (type !== "tool") return;
    markTold();
    round.noteAnswer(startedAtMs);
  }

  records.open(task.id, id, lastGiven);
  await mail.syncGate();
  const ended = await runParallelSession(warden, {
    id,
    kind: "task",
    task: task.id,
    title: task.title,
    prompt: writeTaskBriefing(task, check, installed),
    request: requestIn(task),
    folder: worktreeFolder(task.id),
    subfolder: installed.project.folder,
    signal,
    onEntry,
    isBudgetSpent: (costUsd) => records.isBudgetSpent(task.id, id, costUsd),
  });
  // `walledbox done` must be known before the next move is chosen.
  await loop.exchangeMail();
  // The gate refuses a session that has asked a blocking question, and that may end it before the warden does.
  const isParked = ended.outcome === "failed" && queue.find(task.id)?.state === "waiting";
  const report = isParked ? { ...ended, outcome: "interrupted" as const } : ended;
  if (report.hasReachedModel) markTold();
  queue.change(task.id, (old, now) => withLastWords(old, report, now));
  records.close(task.id, id, report);
  loop.mirrorSoon();
  if (report.hasLeftProcesses && !report.stopped) await sweep(warden, id);
  return { report, startedAtMs };
}
