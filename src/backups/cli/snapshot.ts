import type { Command } from "commander";
import { explainIfCutShort } from "../../box/cli/cut-short.ts";
import { openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { formatSize } from "../../lib/size.ts";
import { snapshotReport, snapshotSchema } from "../snapshot.ts";
import { askRecovery } from "./ask-recovery.ts";

async function snapshot(options: BoxOptions): Promise<void> {
  const opened = await openBox(options);
  const left = "The box's files are unchanged, and a snapshot that was not finished is not kept.";
  // Joining it would leave out what has changed since it began.
  const inOrderTo = "wait for it and then take a new one. `walledbox snapshots` lists it once it is done";
  const taken = await explainIfCutShort({ engine: opened.engine, box: opened.box.name, left, inOrderTo }, async () =>
    snapshotSchema.parse(await askRecovery(opened, { type: "snapshot", reason: "asked" })),
  );
  if (!taken.good) note("The box's system is not in working order. Its files were saved anyway.");
  if (options.json) return sayJson(snapshotReport(taken));
  const pause = taken.pauseSeconds > 0 ? ` The box was paused for ${taken.pauseSeconds.toFixed(1)} s.` : "";
  const sizes = `${formatSize(taken.bytes)} of files, using ${formatSize(taken.storedBytes)} of extra disk space`;
  say(`Took the snapshot ${taken.id}: ${sizes}.${pause}`);
}

export function define(command: Command): void {
  command.action(snapshot);
}
