import type { Command } from "commander";
import { openBox } from "../../box/cli/open-box.ts";
import { runScriptJob } from "../../box/control/script-job.ts";
import { GATE_ID, PATHS } from "../../box/paths.ts";
import { makeMounts } from "../../box/volumes.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { DamagedRecord } from "../../lib/record.ts";
import { setAsidePath } from "../../lib/state-file.ts";
import { LEDGER_FILE, parseLedger } from "../spending.ts";

const LEDGER = `${PATHS.ledger}/${LEDGER_FILE}`;

function isDamaged(ledger: string): boolean {
  try {
    parseLedger(ledger);
    return false;
  } catch (error) {
    if (error instanceof DamagedRecord) return true;
    throw error;
  }
}

/** A record that can be read is never reset, so this is no way around the daily cap. The gate needs no restart. */
async function resetSpending(options: BoxOptions): Promise<void> {
  const { engine, box } = await openBox(options);
  const { image } = await requireInstalled(engine, box.name);
  const mounts = makeMounts(box.name, { writable: ["ledger"] });
  const job = { image, box: box.name, user: `${GATE_ID}:${GATE_ID}`, mounts };
  const run = (script: string) => runScriptJob(engine, { ...job, script, args: [LEDGER, setAsidePath(LEDGER)] });
  // The first line tells a missing file from an empty one.
  const found = await run('[ ! -e "$1" ] || { echo; tail -n 2 "$1" || true; }');
  const reset = found !== "" && isDamaged(found.slice(1));
  if (reset) await run('mv -f "$1" "$2"');
  if (options.json) return sayJson({ name: box.name, reset });
  say(
    reset
      ? "The damaged record was set aside. Today's spending counts from $0, so the box may spend its whole daily cap again."
      : "The record of spending is not damaged, so nothing was changed.",
  );
}

export function define(command: Command): void {
  command.action(resetSpending);
}
