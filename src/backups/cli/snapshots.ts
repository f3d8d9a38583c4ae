import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { showProgress } from "../../cli/progress.ts";
import { formatSize } from "../../lib/size.ts";
import { findSnapshot, snapshotReport, snapshotRows, snapshotSchema } from "../snapshot.ts";
import { refuseUnwritable, writeArchive } from "./archive-file.ts";
import { askRecovery, askRecoveryLocked } from "./ask-recovery.ts";
import { openJobContext, readSnapshots } from "./records.ts";

async function list(options: BoxOptions): Promise<void> {
  const opened = await openBox(options);
  const snapshots = await readSnapshots(opened);
  if (options.json) sayJson({ name: opened.box.name, snapshots: snapshots.map(snapshotReport) });
  else if (snapshots.length > 0) sayTable(snapshotRows(snapshots));
  else say(`There is no snapshot yet. Take one with ${commandFor(opened.box.name, "snapshot")}.`);
}

async function exportTo(typed: string, options: BoxOptions & { snapshot?: string }): Promise<void> {
  const file = resolve(typed);
  refuseUnwritable(file);
  const opened = await openBox(options);
  const named =
    options.snapshot === undefined ? undefined : findSnapshot(await readSnapshots(opened), options.snapshot);
  const { id } = await runLongCommand({ ...opened, box: opened.box.name, left: "No archive was written." }, () =>
    showProgress(async (progress) => {
      const request = { type: "prepare-export", snapshot: named?.id } as const;
      const snapshot = snapshotSchema.parse(await askRecoveryLocked(opened, request, progress));
      progress("Writing the archive");
      await writeArchive(await openJobContext(opened), snapshot.id, file);
      return snapshot;
    }),
  );
  const { size } = statSync(file);
  if (options.json) return sayJson({ name: opened.box.name, file, bytes: size, snapshot: id });
  say(`Wrote ${file} (${formatSize(size)}). It holds all the box's snapshots, its mirror and its tasks, unencrypted.`);
  say(`\`walledbox start --from FILE\` creates a box from it, starting from the snapshot ${id}.`);
}

async function verify(options: BoxOptions): Promise<void> {
  const opened = await openBox(options);
  await askRecovery(opened, { type: "verify" });
  const count = (await readSnapshots(opened)).length;
  if (options.json) sayJson({ name: opened.box.name, verified: count });
  else say(count === 0 ? "There is no snapshot to check." : `All the snapshots (${count}) can be read.`);
}

export function define(command: Command): void {
  command.command("list", { isDefault: true }).description("list the snapshots").action(list);
  command
    .command("export")
    .description("export the box to a file that `start --from` can import on another machine")
    .argument("<file>", "the file to create")
    .option("--snapshot <id>", "the snapshot that an imported box starts from (default: a new one)")
    .action(exportTo);
  command.command("verify").description("check that every snapshot can be read").action(verify);
}
