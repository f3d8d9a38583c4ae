// What the owner may say of a task, as far as that can be decided without looking in the box.
import { parseEntry } from "../agents/entry.ts";
import { MAX_TASK_BYTES } from "../box/warden-protocol.ts";
import { settingsSchema } from "../config/settings.ts";
import { usageFailure } from "../lib/failure.ts";
import { quotedLine } from "../lib/plain-text.ts";
import type { Draft } from "./new-task.ts";
import { predecessorsIn } from "./order.ts";
import { taskSettingsSchema } from "./settings.ts";
import { hasPassed, isFinished } from "./task.ts";
import type { TaskRow } from "./task-list.ts";

const MAX_REF_LENGTH = 200;

/** A task that is stored has an id. */
type Described = Draft & { id?: string };

/** Git keeps a branch as a file, so `a` and `a/b` cannot both exist. */
export const isNestedBranch = (one: string, other: string) =>
  one.startsWith(`${other}/`) || other.startsWith(`${one}/`);

export const taskTooLong = () =>
  usageFailure(
    `The task is longer than ${MAX_TASK_BYTES / 1024} KiB.`,
    "Put it in a file of the repository, and name that file.",
  );

export function refuseBadText(text: string): void {
  if (text.trim() === "") throw usageFailure("The task is empty.");
  if (Buffer.byteLength(text) > MAX_TASK_BYTES) throw taskTooLong();
}

function refuseBadValues({ text, title, check, model, critic, branch, base }: Draft): void {
  refuseBadText(text);
  if (title?.trim() === "") throw usageFailure("The title is empty.");
  if (!taskSettingsSchema.shape.check.safeParse(check).success || check?.includes("\0"))
    throw usageFailure(
      "The check is too long, or is not text.",
      "Put it in a script of the repository, and name that.",
    );
  if (!settingsSchema.shape.model.safeParse(model).success)
    throw usageFailure('--model must be a model\'s name, such as "opus" or "sonnet".');
  if (critic) parseEntry(critic);
  for (const [flag, name] of Object.entries({ branch, base })) {
    if (name !== undefined && (name.length > MAX_REF_LENGTH || /^$|^-|\p{Cc}/u.test(name)))
      throw usageFailure(`${quotedLine(name, 100)} is not a valid name for --${flag}.`);
  }
}

function refuseConflictingFlags({ repeat, branch, base, after, limits, source }: Draft): void {
  if (base !== undefined && after !== undefined)
    throw usageFailure("A task cannot have both --base and --after, since --after builds on the other task's branch.");
  const conflict = [
    branch !== undefined && "--branch, since each copy gets a branch of its own",
    after !== undefined && "--after, since its copies would all build on one old branch",
    limits?.until !== undefined && "--until, since its later copies would fail at once",
    source.type === "issue" && "--issue, since an issue is solved once",
  ].find(Boolean);
  if (repeat && conflict) throw usageFailure(`A recurring task cannot have ${conflict}.`);
}

export function refuseTakenBranch({ id, branch }: Pick<Described, "id" | "branch">, rows: TaskRow[]): void {
  if (branch === undefined) return;
  if (branch === "task") throw usageFailure('A branch named "task" would keep git from making any "task/..." branch.');
  const holder = rows.find(
    (row) =>
      row.id !== id &&
      !isFinished(row.state) &&
      row.branch !== undefined &&
      (row.branch === branch || isNestedBranch(row.branch, branch)),
  );
  if (!holder) return;
  throw usageFailure(
    `The unfinished task ${holder.id} has the branch ${quotedLine(holder.branch ?? "", 200)}.`,
    `Choose another name, or finish or cancel ${holder.id} first.`,
  );
}

/** `other` is the task that `after` names. */
export function refuseBadPredecessor(id: string | undefined, other: TaskRow, rows: TaskRow[]): void {
  if (other.id === id) throw usageFailure(`${id} cannot wait for itself.`);
  if (other.branch === undefined) {
    const why = other.source.type === "run" ? "it was given with `walledbox run`" : "it is a recurring task";
    throw usageFailure(`${other.id} has no branch to build on, because ${why}.`);
  }
  if (id !== undefined && predecessorsIn(rows)(other.id).includes(id))
    throw usageFailure(`${id} cannot wait for ${other.id}, because ${other.id} builds on ${id}.`);
  if (isFinished(other.state) && !hasPassed(other.state))
    throw usageFailure(
      `The state of ${other.id} is "${other.state}", so a task that waits for it would fail at once.`,
      `Run \`walledbox task retry ${other.id}\` first.`,
    );
}

export function refuseBadDraft(draft: Draft): void {
  refuseBadValues(draft);
  refuseConflictingFlags(draft);
}
