import type { Alerts } from "../../../journal/alerts.ts";
import { Failure } from "../../../lib/failure.ts";
import type { Delivery } from "../../../policy/repository.ts";
import type { GithubRecord, Progress } from "../record.ts";
import type { DeliveryParts } from "./deliver.ts";

/** What one sync with GitHub works with. */
export type SyncContext = DeliveryParts & {
  record: { get(): GithubRecord; change(fields: Partial<GithubRecord>): void };
  alerts: Pick<Alerts, "raise" | "clear" | "causes">;
  delivery: Delivery;
  labelBudgetUsd: number;
  /** Whether the gate passed a merge for the box since `time`, or at any time for the pull request at `url`. */
  hasBoxMerged(time: string, url: string): boolean;
};

/** GitHub's times are in whole seconds, and a change can take a moment to show, so this much is always read again. */
const OVERLAP_MS = 10_000;
export const settledBy = (time: string) => new Date(Date.parse(time) - OVERLAP_MS).toISOString();

export const isBefore = (one: string, other: string) => Date.parse(one) < Date.parse(other);

/** Comes before noting that something was dealt with, or a crash could keep the note and lose the change to the task. */
export function refuseUnlessSaved({ queue }: SyncContext): void {
  if (!queue.isSaved()) throw new Failure("The tasks cannot be written.", { next: "Free some space on the disk." });
}

export function noteProgress({ record }: SyncContext, id: string, progress: Progress): void {
  const { tasks } = record.get();
  record.change({ tasks: { ...tasks, [id]: { ...tasks[id], ...progress } } });
}
