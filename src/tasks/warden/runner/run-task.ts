// The task of `run` is in the loop's state and in the queue. This keeps each in step with the other.
import { requestIn } from "../../../agents/settings.ts";
import { sessionsIn } from "../../../journal/sessions.ts";
import { isRunUnfinished, type LoopState } from "../../../sessions/loop-state.ts";
import { withClearInbox, withOwnersWords, withTask } from "../../../sessions/warden/loop/owner.ts";
import type { SessionSpec } from "../../../sessions/warden/sessions.ts";
import { findReachedLimit } from "../../reached-limit.ts";
import { hasPassed, isActive, type Task, type TaskSession, unreadMessages } from "../../task.ts";
import { cancelled, failed, inState } from "../../transitions.ts";
import { describeHistory } from "./briefing.ts";
import type { RunnerContext } from "./context.ts";

function inReview(task: Task, now: Date): Task {
  if (hasPassed(task.state)) return task;
  // It has no branch, so there is no one commit to name.
  const verification = { time: now.toISOString(), commit: "", result: "not-checked", output: "" } as const;
  return { ...inState(task, "review", now), verification };
}

/** The record of the loop's present task, as the loop's state has it. */
function followLoop(before: Task, state: LoopState, now: Date): Task {
  const isInSession = before.sessions.some(({ endedAt }) => !endedAt);
  const task = { ...before, claim: isRunUnfinished(state) ? undefined : state.task?.done?.summary };
  if (isInSession) return inState(task, "running", now);
  if (!isRunUnfinished(state)) return inReview(task, now);
  const limit = findReachedLimit(task, now.getTime());
  if (limit) return failed(task, limit, now);
  const isWaiting = state.isPaused || state.hasGivenUp || state.queue === "wave" || state.running?.kind === "task";
  return inState(task, isWaiting ? "queued" : "running", now);
}

export function createRunTask({ warden, queue, mail, loop, records }: RunnerContext) {
  const { store } = loop;
  function find(loopTask: string | undefined): Task | undefined {
    const row = queue.rows().find(({ source }) => source.type === "run" && source.loopTask === loopTask);
    return row && queue.find(row.id);
  }
  let lastId = find(store.get().task?.id)?.id;

  /** A task that an older warden was given has had sessions already. */
  function earlierSessions(givenAtMs: number): TaskSession[] {
    return sessionsIn(warden.journal.events(), false)
      .filter(({ kind, startedAt }) => kind === "work" && Date.parse(startedAt) >= givenAtMs)
      .map(({ id, startedAt, endedAt, outcome, costUsd, commits }) => ({
        id,
        startedAt,
        endedAt: endedAt ?? startedAt,
        outcome: outcome === "running" ? "interrupted" : outcome,
        costUsd: costUsd ?? 0,
        commits: commits.length,
      }));
  }

  function list({ id, text, givenAtMs }: NonNullable<LoopState["task"]>): string | undefined {
    const [task] = queue.add([{ text, source: { type: "run", loopTask: id } }]);
    return task && queue.change(task.id, (old) => ({ ...old, sessions: earlierSessions(givenAtMs) })).id;
  }

  /** Ends the records of tasks that the loop no longer has. */
  function closeOthers(currentId: string | undefined): void {
    const text = currentId ? `A later \`run\` replaced it with ${currentId}.` : "The loop's state was lost.";
    for (const { id, source, state } of queue.rows()) {
      if (source.type !== "run" || id === currentId || !(isActive(state) || (id === lastId && state === "queued")))
        continue;
      queue.change(id, (task, now) =>
        task.claim === undefined ? cancelled(task, { reason: "replaced", text }, now) : inReview(task, now),
      );
    }
    lastId = currentId;
  }

  function handOverMessages(task: Task): void {
    for (const { id, type, text, answers } of unreadMessages(task)) {
      const asked = task.messages.findLast(
        (each) => each.type === "question" && (answers ? each.id === answers : each.id < id),
      );
      const question = type === "answer" ? asked?.text : undefined;
      store.update((state) => withOwnersWords(state, { text, question }, Date.now()));
      queue.change(task.id, (old) => ({ ...old, toldUpTo: id }));
      loop.wake();
    }
  }

  function keepInStep(id: string): void {
    const isLoops = ({ state }: Task) => state === "queued" || isActive(state) || hasPassed(state);
    if (isLoops(queue.get(id))) {
      handOverMessages(queue.get(id));
      queue.change(id, (task, now) => followLoop(task, store.get(), now));
    }
    const task = queue.get(id);
    if (task.state === "accepted") store.update((state) => withClearInbox(state, 0));
    if (isLoops(task)) return;
    lastId = undefined;
    store.update((state) => ({ ...state, task: undefined }));
    void loop.interruptRun();
  }

  /** A task of `run` that was retried, revised or answered. */
  function giveNext(): void {
    const row = queue.rows().find(({ source, state }) => source.type === "run" && state === "queued");
    const task = row && queue.find(row.id);
    if (task?.source.type !== "run") return;
    const given = { id: task.source.loopTask, text: task.text, givenAtMs: Date.now() };
    store.update((state) => ({ ...withTask(state, given), isPaused: state.isPaused }));
    lastId = task.id;
    keepInStep(task.id);
    loop.wake();
  }

  /** Gives the id of the loop's task in the queue. */
  function sync(): string | undefined {
    const { task } = store.get();
    const found = find(task?.id)?.id;
    const id = found ?? (task && isRunUnfinished(store.get()) ? list(task) : undefined);
    closeOthers(id);
    if (id) keepInStep(id);
    if (!isRunUnfinished(store.get()) && store.get().running?.kind !== "work") giveNext();
    return id;
  }

  function forSession(spec: SessionSpec): SessionSpec {
    const task = find(spec.task);
    if (!task) return spec;
    // The loop's briefing has those that are still new.
    const isNew = (text: string) => store.get().messages.some((message) => message.text === text);
    const history = describeHistory({ ...task, messages: task.messages.filter(({ text }) => !isNew(text)) });
    let session = "";
    return {
      ...spec,
      taskId: task.id,
      request: requestIn(task),
      prompt: [spec.prompt, ...history].join("\n\n"),
      beforeAgent: mail.syncGate,
      isBudgetSpent: (costUsd) => records.isBudgetSpent(task.id, session, costUsd),
      onEntry(entry) {
        if (entry.type === "session-started") {
          session = entry.session;
          records.open(task.id, session);
        }
        if (entry.type === "session-ended") records.close(task.id, session, entry);
        spec.onEntry?.(entry);
      },
    };
  }

  return { sync, forSession, current: () => find(store.get().task?.id) };
}
