import { partName } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import { readText } from "../../engine/archive.ts";
import type { Engine } from "../../engine/client.ts";
import { type LoopState, parseLoopState } from "../../sessions/loop-state.ts";
import { type Alert, parseAlerts } from "../alerts.ts";
import { type JournalEntry, journalEntrySchema } from "../entry.ts";
import { entriesOf, journalFiles } from "../files.ts";

export const JOURNAL = journalFiles(PATHS.journal);

/** Files that the warden mounts, joined in order. It works on a stopped box. */
export async function readWardenFiles(engine: Engine, box: string, paths: string[]): Promise<string> {
  return (await Promise.all(paths.map((path) => readText(engine, partName(box, "warden"), path)))).join("\n");
}

export async function readEvents(engine: Engine, box: string): Promise<JournalEntry[]> {
  return entriesOf(journalEntrySchema, await readWardenFiles(engine, box, [JOURNAL.earlierEvents, JOURNAL.events]));
}

export async function readAlerts(engine: Engine, box: string): Promise<Alert[]> {
  return parseAlerts(await readWardenFiles(engine, box, [JOURNAL.alerts]));
}

export async function readLoopState(engine: Engine, box: string): Promise<LoopState> {
  return parseLoopState(await readWardenFiles(engine, box, [JOURNAL.loop]));
}
