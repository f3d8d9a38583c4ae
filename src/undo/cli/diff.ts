import { Readable } from "node:stream";
import type { Command } from "commander";
import { askRecovery } from "../../backups/cli/ask-recovery.ts";
import { openJobContext } from "../../backups/cli/records.ts";
import { runTask } from "../../backups/control/run-task.ts";
import { type OpenBox, openBox } from "../../box/cli/open-box.ts";
import { interruption, wasInterrupted } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, sayJson } from "../../cli/output.ts";
import { errorMessage, usageFailure } from "../../lib/failure.ts";
import { counted, plainLine } from "../../lib/plain-text.ts";
import { findTask } from "../../tasks/cli/read-tasks.ts";
import type { Task } from "../../tasks/task.ts";
import { isUndone } from "../../tasks/undone.ts";
import { type Changes, changesSchema, type DiffRequest } from "../changes.ts";
import { describeSubject } from "../checkpoint-id.ts";
import { workOf } from "../task-work.ts";
import { describeChanges } from "./describe-changes.ts";
import { findSubject, noSuchSession, othersSince, readSessions, subjectOfRun } from "./find-session.ts";
import { explainOtherVersion } from "./other-version.ts";
import { readCheckouts, withoutOwned } from "./owner-has.ts";

type Options = BoxOptions & { stat?: boolean };

const MAX_TYPED = 1000;
const COMPARE_WITHIN_MS = 5 * 60_000;

async function syncMirror(opened: OpenBox): Promise<boolean> {
  try {
    await askRecovery(opened, { type: "mirror" });
    return true;
  } catch (error) {
    if (wasInterrupted()) throw error;
    note(`The mirror could not be brought up to date, so the latest changes may be missing. ${errorMessage(error)}`);
    return false;
  }
}

function sayNoWork(name: string, { id }: Task, options: Options): void {
  const text = `${id} has no work in the box.`;
  const changes: Changes = { checkout: null, parts: [], refs: [], notes: [text] };
  if (options.json) sayJson({ name, session: null, task: id, isFresh: true, ...changes });
  else note(text);
}

async function diff(typed: string | undefined, options: Options): Promise<void> {
  if (typed !== undefined && (typed === "" || typed.length > MAX_TYPED))
    throw usageFailure("That is neither a session nor a ref.", "See `walledbox diff --help`.");
  const opened = await openBox(options);
  const { name, source } = opened.box;
  const context = await openJobContext(opened);
  const task = typed === undefined ? undefined : await findTask(opened.engine, name, typed);
  const sessions = typed === undefined ? [] : await readSessions(opened);
  const work = task && workOf(task);
  const subject = task ? subjectOfRun(task) : typed === undefined ? undefined : findSubject(sessions, typed);
  if (typed === "last" && !subject) throw noSuchSession(name, typed);
  if (task && !work && !subject) return sayNoWork(name, task, options);

  // An earlier session lies between two checkpoints, whatever has become of the box since.
  const isPast =
    subject &&
    subject.inRunAtMs === undefined &&
    sessions.slice(0, -1).some(({ id }) => id === (subject.lastId ?? subject.id));
  const [isFresh, checkouts] = await Promise.all([
    isPast || syncMirror(opened),
    subject || work ? [] : readCheckouts(process.cwd(), source, typed),
  ]);
  const request: DiffRequest = { withPatches: !options.stat, ref: subject || work ? undefined : typed, checkouts };
  const input = Readable.from([Buffer.from(JSON.stringify(request))]);
  const signal = AbortSignal.any([interruption(), AbortSignal.timeout(COMPARE_WITHIN_MS)]);
  const found = await runTask(context, { type: "diff", subject, work }, { input, signal }).catch((error) =>
    explainOtherVersion(opened, error),
  );
  const changes: Changes = await withoutOwned(changesSchema.parse(found));
  const others = task && subject ? othersSince(task, sessions).filter(({ id }) => id < (subject.lastId ?? "")) : [];
  if (others.length > 0)
    changes.notes.push(`This includes the work of ${counted(others.length, "other session")} that ran in between.`);

  if (options.json) return sayJson({ name, session: subject?.id ?? null, task: task?.id ?? null, isFresh, ...changes });
  const lines = describeChanges(changes, options.stat ?? false);
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
  else if (task) note(`${task.id} has no changes${isUndone(task) ? ", since it was undone" : ""}.`);
  else if (subject) note(`Nothing was changed by ${describeSubject(subject.id)}.`);
  else
    note(changes.checkout && !typed ? `The box has nothing that ${changes.checkout} lacks.` : "Nothing has changed.");
  for (const text of changes.notes) note(plainLine(text));
}

export function define(command: Command): void {
  command
    .argument(
      "[task|session|ref]",
      'a task such as t3, a session\'s id or "last", or a branch, tag or commit (default: all that your checkout lacks)',
    )
    .option("--stat", "list the changed files, without their contents")
    .action(diff);
}
