import { type Command, InvalidArgumentError } from "commander";
import { openBox } from "../../box/cli/open-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { readStdout } from "../../engine/streams.ts";
import {
  DELIVERIES_FILE,
  type DeliveryEvent,
  deliveryRecord,
  describeDelivery,
} from "../../forges/github/delivery-event.ts";
import { readLines } from "../../lib/lines.ts";
import { plainJson } from "../../lib/plain-text.ts";
import { readLedger } from "../../providers/control/read-ledger.ts";
import { sessionCosts } from "../../providers/totals.ts";
import { describeEntry, withTime } from "../describe.ts";
import { type JournalEntry, journalRecord } from "../entry.ts";
import { withCost } from "../sessions.ts";
import followScript from "./follow-files.sh?raw";
import { JOURNAL, readEvents, readWardenFiles } from "./read-journal.ts";

const DELIVERIES = `${PATHS.log}/${DELIVERIES_FILE}`;
type Entry = JournalEntry | DeliveryEvent;
const parseEntries = (text: string): Entry[] => [...deliveryRecord.parseLines(text), ...journalRecord.parseLines(text)];

function show(entry: Entry): void {
  say(withTime(entry.time, "repository" in entry ? describeDelivery(entry) : describeEntry(entry)));
}

/** The warden's events, what went to GitHub, and the latest session's transcript, by time. */
async function history(engine: Engine, box: string): Promise<Entry[]> {
  const events = await readEvents(engine, box);
  const latest = events.findLast((entry) => entry.type === "session-started");
  const paths = [`${DELIVERIES}.1`, DELIVERIES, ...(latest ? [JOURNAL.transcript(latest.session)] : [])];
  const others = parseEntries(await readWardenFiles(engine, box, paths));
  // Within one millisecond, a session's start comes before its lines, and its end after them.
  const rank = (entry: Entry) => ({ "session-started": -1, "session-ended": 1 })[entry.type as string] ?? 0;
  return [...events, ...others].sort((a, b) => a.time.localeCompare(b.time) || rank(a) - rank(b));
}

/** Each file from its first line, so that nothing falls between the history and what follows. */
async function* followed(engine: Engine, box: string): AsyncGenerator<Entry> {
  const flags = ["--quiet", "--lines=+1", "--sleep-interval=0.2"];
  const command = ["sh", "-c", followScript, "follow", ...flags, JOURNAL.latestTranscript, DELIVERIES, JOURNAL.events];
  const { connection } = await engine.box(box).warden.startExec({ command });
  for await (const line of readLines(readStdout(connection), 1024 * 1024)) yield* parseEntries(line);
}

async function logs(options: BoxOptions & { follow?: boolean; lines: number }): Promise<void> {
  const { engine, box } = await openBox(options);
  const [all, costs] = await Promise.all([history(engine, box.name), readLedger(engine, box.name).then(sessionCosts)]);
  const entries = all
    .slice(Math.max(all.length - options.lines, 0))
    .map((entry) => ("repository" in entry ? entry : withCost(entry, costs)));
  if (options.json && !options.follow) return sayJson({ entries });

  const print = options.json ? (entry: Entry) => say(plainJson(entry)) : show;
  for (const entry of entries) print(entry);
  if (!options.follow) return;
  if (box.parts.warden === "running") {
    const shown = new Set(all.map((entry) => JSON.stringify(entry)));
    for await (const entry of followed(engine, box.name)) if (!shown.has(JSON.stringify(entry))) print(entry);
  }
  note("The box's warden is not running, so there is nothing more to follow.");
}

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .option("-f, --follow", "keep printing new entries")
    .option("-n, --lines <count>", "how many of the latest entries to print", count, 200)
    .option("--json", "print JSON; with --follow, one entry a line")
    .action(logs);
}
