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
import { plainLine } from "../../lib/plain-text.ts";
import { type Changes, changesSchema, type DiffRequest } from "../changes.ts";
import { describeSubject, type Subject } from "../checkpoint-id.ts";
import { describeChanges } from "./describe-changes.ts";
import { findSubject, noSuchSession, readSessions } from "./find-session.ts";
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

async function diff(typed: string | undefined, options: Options): Promise<void> {
  if (typed !== undefined && (typed === "" || typed.length > MAX_TYPED))
    throw usageFailure("That is neither a session nor a ref.", "See `walledbox diff --help`.");
  const opened = await openBox(options);
  const { name, source } = opened.box;
  const context = await openJobContext(opened);
  const sessions = typed === undefined ? [] : await readSessions(opened);
  const subject: Subject | undefined = typed === undefined ? undefined : findSubject(sessions, typed);
  if (typed === "last" && !subject) throw noSuchSession(name, typed);

  // An earlier session lies between two checkpoints, whatever has become of the box since.
  const isPast =
    subject && subject.inRunAtMs === undefined && sessions.slice(0, -1).some(({ id }) => id === subject.id);
  const [isFresh, checkouts] = await Promise.all([
    isPast || syncMirror(opened),
    subject ? [] : readCheckouts(process.cwd(), source, typed),
  ]);
  const request: DiffRequest = { withPatches: !options.stat, ref: subject ? undefined : typed, checkouts };
  const input = Readable.from([Buffer.from(JSON.stringify(request))]);
  const signal = AbortSignal.any([interruption(), AbortSignal.timeout(COMPARE_WITHIN_MS)]);
  const found = await runTask(context, { type: "diff", subject }, { input, signal }).catch((error) =>
    explainOtherVersion(opened, error),
  );
  const changes: Changes = await withoutOwned(changesSchema.parse(found));

  if (options.json) return sayJson({ name, session: subject?.id ?? null, isFresh, ...changes });
  const lines = describeChanges(changes, options.stat ?? false);
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
  else if (subject) note(`Nothing was changed by ${describeSubject(subject.id)}.`);
  else
    note(changes.checkout && !typed ? `The box has nothing that ${changes.checkout} lacks.` : "Nothing has changed.");
  for (const text of changes.notes) note(plainLine(text));
}

export function define(command: Command): void {
  command
    .argument(
      "[session|ref]",
      'a session\'s id or "last", or a branch, tag or commit (default: all that your checkout lacks)',
    )
    .option("--stat", "list the changed files, without their contents")
    .action(diff);
}
