import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, join } from "node:path";
import { FORMAT } from "../lib/format.ts";
import { type JournalEntry, journalEntrySchema, type TranscriptLine, type WardenEvent } from "./entry.ts";
import { entriesOf, journalFiles } from "./files.ts";

const MIB = 1024 * 1024;
const BOUNDS = { eventBytes: 2 * MIB, transcriptBytes: 4 * MIB, allTranscriptBytes: 256 * MIB, transcripts: 2000 };

export type Journal = {
  record(event: WardenEvent): JournalEntry;
  events(): JournalEntry[];
  transcript(session: string): JournalEntry[];
  /** Transcripts are kept apart from the events, so that a flood from the box cannot push those out. */
  openTranscript(session: string): (line: TranscriptLine) => JournalEntry;
};

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const textOf = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");
const stamped = (event: WardenEvent | TranscriptLine): JournalEntry => ({
  format: FORMAT,
  time: new Date().toISOString(),
  ...event,
});

export function openJournal(folder: string, bounds = BOUNDS): Journal {
  const files = journalFiles(folder);
  mkdirSync(files.transcripts, { recursive: true });
  // The line after one that was cut short must begin on its own.
  let isMidLine = /[^\n]$/.test(textOf(files.events).slice(-1));

  // A full disk must not end the warden, whose other work matters more than its record.
  function append(path: string, text: string): boolean {
    try {
      appendFileSync(path, text);
      return true;
    } catch (error) {
      console.error(`The journal cannot be written: ${error}`);
      return false;
    }
  }

  function dropOldTranscripts(): void {
    let bytes = 0;
    for (const [index, name] of readdirSync(files.transcripts).sort().reverse().entries()) {
      const path = join(files.transcripts, name);
      bytes += sizeOf(path);
      if (bytes > bounds.allTranscriptBytes || index >= bounds.transcripts) rmSync(path);
    }
  }

  return {
    record(event) {
      const entry = stamped(event);
      if (sizeOf(files.events) > bounds.eventBytes) renameSync(files.events, files.earlierEvents);
      isMidLine = !append(files.events, `${isMidLine ? "\n" : ""}${JSON.stringify(entry)}\n`);
      return entry;
    },
    events: () => entriesOf(journalEntrySchema, `${textOf(files.earlierEvents)}\n${textOf(files.events)}`),
    transcript: (session) => entriesOf(journalEntrySchema, textOf(files.transcript(session))),
    openTranscript(session) {
      dropOldTranscripts();
      const path = files.transcript(session);
      if (append(path, "")) {
        rmSync(files.latestTranscript, { force: true });
        symlinkSync(join(basename(files.transcripts), basename(path)), files.latestTranscript);
      }
      let bytes = 0;
      return (line) => {
        const entry = stamped(line);
        if (bytes > bounds.transcriptBytes) return entry;
        const text = `${JSON.stringify(entry)}\n`;
        bytes += Buffer.byteLength(text);
        const cut = stamped({ type: "notice", text: "The transcript is full. The rest of this session is not kept." });
        append(path, bytes > bounds.transcriptBytes ? `${JSON.stringify(cut)}\n` : text);
        return entry;
      };
    },
  };
}
