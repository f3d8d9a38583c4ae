// A wave's side of the task queue.

import { waitUntil } from "../../lib/wait.ts";
import { isActive, isFinished, type Task, type TaskSession } from "../../tasks/task.ts";
import type { TaskRow } from "../../tasks/task-list.ts";
import { cancelled } from "../../tasks/transitions.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import type { Warden } from "../../warden/context.ts";
import type { WaveTasks } from "../environment.ts";
import { isSettled } from "../fix.ts";
import { describeToolUse } from "./run-session.ts";

function rowsOfWave(queue: Queue, wave: string): TaskRow[] {
  return queue.rows().filter(({ source }) => source.type === "wave" && source.wave === wave);
}

export function sessionsOfWave(queue: Queue, wave: string): TaskSession[] {
  return rowsOfWave(queue, wave).flatMap(({ id }) => queue.find(id)?.sessions ?? []);
}

function describeState({ state, check, sessions }: Task, heldBecause: string | undefined): string {
  if (!isActive(state)) return heldBecause ? `queued, since ${heldBecause}` : "queued";
  if (state === "running") return "working";
  return sessions.some(({ endedAt }) => !endedAt) ? "the critic reviews it" : `running ${check}`;
}

type Services = { warden: Pick<Warden, "journal">; queue: Queue; signal: AbortSignal };

/** `onChange` hears of the changes to a task while it is waited for. */
export function openWaveTasks(services: Services, wave: string, onChange: (task: Task) => void): WaveTasks {
  const { warden, queue, signal } = services;
  return {
    rows: queue.rows,
    find: queue.find,
    add(issues) {
      // Nothing would cancel the tasks of a wave that has just been cancelled.
      signal.throwIfAborted();
      const idOf = (issue: number) =>
        rowsOfWave(queue, wave).find(({ source }) => source.type === "wave" && source.number === issue)?.id;
      // An earlier attempt may have ended between adding them and noting that it had.
      const missing = issues.filter(({ number }) => !idOf(number));
      const added = queue.add(missing.map(({ draft }) => draft));
      for (const [index, { id }] of added.entries())
        queue.change(id, (task) => ({ ...task, ...missing[index]?.begun }));
      return Object.fromEntries(issues.map(({ number }) => [number, idOf(number)]));
    },
    async waitFor(id, onOutput) {
      let task = queue.find(id);
      let lastRow: TaskRow | undefined;
      let told = "";
      const stopFollowing = warden.journal.follow((session, line) => {
        if (line.type === "tool" && queue.find(id)?.sessions.at(-1)?.id === session) onOutput(describeToolUse(line));
      });
      const look = () => {
        const row = queue.rows().find((each) => each.id === id);
        // The row is replaced whenever the record changes.
        if (row !== lastRow) {
          [task, lastRow] = [queue.find(id), row];
          if (task) onChange(task);
        }
        if (!task || isSettled(task.state)) return true;
        const text = describeState(task, queue.heldBecause());
        if (text !== told) onOutput(`${id}: ${text}\n`);
        told = text;
        return false;
      };
      await waitUntil(look, { signal }).finally(stopFollowing);
    },
    setPullRequest(id, pullRequest) {
      if (queue.find(id)) queue.change(id, (task) => ({ ...task, pullRequest: task.pullRequest ?? pullRequest }));
    },
  };
}

/** A task that has its pull request, or that the owner has accepted, is left as it is. */
export function cancelWaveTasks(queue: Queue, wave: string): void {
  const ending = { reason: "owner", text: `The wave ${wave} was cancelled.` } as const;
  for (const { id, state, pullRequest } of rowsOfWave(queue, wave))
    if (!isFinished(state) && !pullRequest && queue.find(id))
      queue.change(id, (task, now) => cancelled(task, ending, now));
}

/** Hands the tasks of every wave but the `running` one over to the queue's own delivery. */
export function releaseWaveTasks(queue: Queue, running: string | undefined): void {
  for (const { id, source } of queue.rows()) {
    if (source.type !== "wave" || source.hasWaveEnded || source.wave === running || !queue.find(id)) continue;
    queue.change(id, (task) => ({ ...task, source: { ...source, hasWaveEnded: true } }));
  }
}
