import type { Command } from "commander";
import { askRecoveryLocked } from "../../backups/cli/ask-recovery.ts";
import { snapshotSchema } from "../../backups/snapshot.ts";
import { withBoxLock } from "../../box/cli/box-lock.ts";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { agrees } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { isKilled, refuseWhileKilled } from "../../kill/control/permit.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import { formatSize } from "../../lib/size.ts";
import { checkedPathToFree, freeSpace, isScratch, SCRATCH_FOLDERS } from "../control/free-space.ts";
import { measureStorage } from "../control/measure.ts";
import { MAX_PATHS_TO_FREE, STORAGE, type StorageRequest, type StorageStatus } from "../protocol.ts";
import { describeLargest } from "../usage.ts";
import { recordedStorage, storageReport } from "./status.ts";

type Opened = Awaited<ReturnType<typeof openInstalled>>;

async function openInstalled(options: BoxOptions) {
  const opened = await openBox(options);
  return { ...opened, installed: await requireInstalled(opened.engine, opened.box.name) };
}

/** A running warden does it, so that its watch knows. Otherwise it is done from here. */
async function carryOut({ engine, box, installed }: Opened, request: StorageRequest): Promise<StorageStatus> {
  if (box.parts.warden === "running") return callWarden(engine, box.name, STORAGE, request);
  if (request.type === "free") await freeSpace(engine, box.name, request.paths);
  const { measurement } = await recordedStorage(engine, box.name);
  return { measurement: await measureStorage(engine, installed, measurement) };
}

function report({ box, installed }: Opened, status: StorageStatus, options: BoxOptions): void {
  const { json, rows } = storageReport(status, installed);
  const { measurement } = status;
  if (options.json) {
    const { largest = [], deletedOpenBytes = null, backupBytes = null, logBytes = null } = measurement ?? {};
    sayJson({ name: box.name, ...json, deletedOpenBytes, backupBytes, logBytes, largest });
    return;
  }
  if (measurement) {
    const kept = `${formatSize(measurement.backupBytes)} of backups and ${formatSize(measurement.logBytes)} of logs`;
    rows.push(["Besides", `${kept}, outside the budget`]);
  }
  sayTable(rows);
  const largest = measurement ? describeLargest(measurement) : [];
  if (largest.length > 0) say(`\nThe largest:\n${largest.join("\n")}`);
  if (status.stoppedBy) {
    const command = commandFor(box.name, "storage free [PATH...]");
    say(`\nThe box was stopped because it reached its storage ${status.stoppedBy}. Free up space with ${command}.`);
  }
}

async function show(options: BoxOptions): Promise<void> {
  const opened = await openInstalled(options);
  if (isKilled(opened.home)) {
    note("The kill switch is on, so these are the last figures that were recorded.");
    return report(opened, await recordedStorage(opened.engine, opened.box.name), options);
  }
  if (process.stderr.isTTY) note("Measuring...");
  report(opened, await carryOut(opened, { type: "measure" }), options);
}

async function saveFirst(opened: Opened): Promise<void> {
  const taken = await askRecoveryLocked(opened, { type: "snapshot", reason: "free" }).catch((error) => {
    throw new Failure(`No snapshot could be taken, so nothing was deleted. ${errorMessage(error)}`, {
      next: "To delete without one, add --no-snapshot.",
    });
  });
  note(`The snapshot ${snapshotSchema.parse(taken).id} has a copy of the deleted files.`);
}

async function free(typed: string[], options: BoxOptions & { snapshot: boolean }): Promise<void> {
  if (typed.length > MAX_PATHS_TO_FREE)
    throw usageFailure(`That is more than ${MAX_PATHS_TO_FREE} paths.`, "Name the folder that holds them.");
  const paths = typed.length > 0 ? typed.map(checkedPathToFree) : SCRATCH_FOLDERS;
  const opened = await openInstalled(options);
  const { home, box } = opened;
  refuseWhileKilled(home);
  const description = `${typed.length > 0 ? "Delete" : "Empty"} ${paths.join(", ")} in "${box.name}"?`;
  if (!(await agrees(description, options.yes)))
    throw new Failure(`${description} Nothing was deleted.`, { next: "To confirm, add --yes." });

  const status = await withBoxLock(home, box.name, async () => {
    if (options.snapshot && !paths.every(isScratch)) await saveFirst(opened);
    if (process.stderr.isTTY) note("Deleting...");
    return carryOut(opened, { type: "free", paths });
  });
  report(opened, status, options);
  if (status.stoppedBy) process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .command("show", { isDefault: true })
    .description("show the box's disk use and its largest files and folders")
    .action(show);
  command
    .command("free")
    .description("delete files in the box, even a stopped one")
    .argument("[paths...]", "absolute paths in the box (default: the contents of /tmp and the download caches)")
    .option("--no-snapshot", "do not take a snapshot first")
    .option("-y, --yes", "do not ask for confirmation")
    .action(free);
}
