import type { Command } from "commander";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { checkedBoxName } from "../../box/cli/choose-box.ts";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { openHostOfBox } from "../../box/cli/open-host.ts";
import { agrees, canAsk } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { boxFolder } from "../../config/box-files.ts";
import { extractSettings, requireInstalled } from "../../config/cli/installed-files.ts";
import { pathFrom } from "../../config/extra-ca.ts";
import { namedPaths } from "../../harness/assemble.ts";
import { isClusterHost } from "../../kubernetes/address.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { withoutPorts } from "../../policy/schema.ts";
import { readTaskList } from "../../tasks/cli/read-tasks.ts";
import type { TaskList } from "../../tasks/task-list.ts";
import { describeRewound, listRewound } from "../../undo/cli/describe-tasks.ts";
import { savedPath } from "../places.ts";
import { restoredSchema } from "../protocol.ts";
import { findSnapshotToRestore, type Snapshot } from "../snapshot.ts";
import { askRecoveryLocked, hasWarden, type Target } from "./ask-recovery.ts";
import { describeEarlierUndos } from "./earlier-undos.ts";
import { startFromSnapshot } from "./new-box.ts";
import { readSnapshots } from "./records.ts";

type Options = BoxOptions & { path?: string; as?: string };

const LEFT =
  "If the restore had begun to overwrite files, it is finished before the box runs again. Otherwise nothing was changed.";

/** The new box gets the walls that are in force on the old one. */
async function restoreAsNewBox(source: Target, snapshot: Snapshot, name: string, options: Options): Promise<void> {
  if (isClusterHost(source.engine.endpoint.host)) {
    const next = `Export the snapshot with ${commandFor(source.box.name, "snapshots export")}, and start a box from that file.`;
    throw new Failure("On a cluster each box has its own engine, so a snapshot cannot be restored beside its box.", {
      next,
    });
  }
  const installed = await requireInstalled(source.engine, source.box.name);
  const { walls, harness } = installed;
  const sourceFile = `${boxFolder(source.home, source.box.name)}/walls.toml`;
  const extra_ca_files = walls.network.extra_ca_files.map((path) => pathFrom(sourceFile, path));
  const { folder, invariants, extras } = namedPaths(harness.settings, sourceFile);
  await startFromSnapshot(await openHostOfBox({ box: source.box.name }), {
    name,
    snapshot: snapshot.id,
    origin: { box: source.box.name },
    walls: { ...withoutPorts(walls), network: { ...walls.network, extra_ca_files } },
    settings: {
      ...extractSettings(installed),
      harness: { ...harness.settings, folder, invariants, extra_invariants: extras },
    },
  });
  if (options.json) return sayJson({ name, snapshot: snapshot.id, path: "/", undo: null });
  say(
    `The new box "${name}" is running, restored from the snapshot ${snapshot.id}. "${source.box.name}" is untouched.`,
  );
  say(`When you no longer need it, run ${commandFor(name, "destroy")}.`);
}

async function restore(id: string, options: Options): Promise<void> {
  if (options.path !== undefined && options.as !== undefined)
    throw usageFailure("--as creates a whole box, so it cannot be combined with --path.");
  const path = savedPath(options.path ?? "/");
  const newName = options.as === undefined ? undefined : checkedBoxName(options.as);
  const opened = await openBox(options);
  const { name } = opened.box;
  const snapshots = await readSnapshots(opened);
  const snapshot = findSnapshotToRestore(snapshots, id);
  if (id === "latest" && snapshot !== snapshots.at(-1))
    note(`"latest" is ${snapshot.id}. It leaves out newer snapshots, which hold what a restore replaced.`);
  if (newName !== undefined) return restoreAsNewBox(opened, snapshot, newName, options);

  const what = path === "/" ? `the box "${name}"` : path;
  const question = `Put ${what} back as it was at ${shortTime(snapshot.time)} UTC? The box is stopped and saved first.`;
  // It can be undone, so a script is not made to say --yes.
  if (canAsk() && !(await agrees(question, options.yes))) throw new Failure("Nothing was restored.");
  const request = { type: "restore", snapshot: snapshot.id, path } as const;
  // By its id, since "latest" may be another snapshot by then.
  const again = ["restore", snapshot.id, ...(path === "/" ? [] : ["--path", path])];
  const command = { ...opened, box: name, activity: "restoring", left: LEFT, again } as const;
  const readTasks = () => readTaskList(opened.engine, name).catch((): TaskList => ({ format: 1, tasks: [] }));
  const before = await readTasks();
  const { undo } = restoredSchema.parse(await runLongCommand(command, () => askRecoveryLocked(opened, request)));
  const tasks = listRewound(before, await readTasks());
  if (options.json) return sayJson({ name, snapshot: snapshot.id, path, undo: undo ?? null, tasks });
  say(`Restored ${what} to the snapshot ${snapshot.id}.`);
  for (const line of describeRewound(name, tasks)) say(line);
  if (undo) say(`To undo this, run ${commandFor(name, `restore ${undo}`)}.`);
  for (const line of describeEarlierUndos(name, snapshots, "restore", undo)) say(line);
  // The restore is done, whatever has become of the engine since.
  if (!(await hasWarden(opened).catch(() => true)))
    say(`The box is stopped. Start it with ${commandFor(name, "start")}.`);
}

export function define(command: Command): void {
  command
    .argument("<id>", 'a snapshot\'s id, its last four characters, or "latest" (never one that a restore took)')
    .option("--path <path>", "restore only this file or folder; a relative path is in /workspace")
    .option("--as <name>", "restore into a new box with this name, and leave this box unchanged")
    .option("-y, --yes", "do not ask for confirmation")
    .action(restore);
}
