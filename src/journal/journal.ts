import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { appendToLog, type RotatingLog } from "../lib/rotating-log.ts";
import { MIB } from "../lib/size.ts";
import { readStoredText } from "../lib/state-file.ts";
import { maskSecrets } from "../secrets/summary.ts";
import { type JournalEntry, journalRecord, type TranscriptLine, type WardenEvent } from "./entry.ts";
import { journalFiles } from "./files.ts";

const BOUNDS = { eventBytes: 2 * MIB, transcriptBytes: 4 * MIB, allTranscriptBytes: 256 * MIB, transcripts: 2000 };

export type Journal = ReturnType<typeof openJournal>;
type Follower = (session: string, line: TranscriptLine) => void;

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const textOf = (path: string) => readStoredText(path) ?? "";
const stamped = (event: WardenEvent | TranscriptLine): JournalEntry => ({
  format: 1,
  time: new Date().toISOString(),
  ...event,
});

export function openJournal(folder: string, bounds = BOUNDS) {
  const files = journalFiles(folder);
  mkdirSync(files.transcripts, { recursive: true });
  const log: RotatingLog = { paths: [files.events, files.earlierEvents], maxFileBytes: bounds.eventBytes };
  const followers = new Set<Follower>();

  // A full disk must not end the warden, whose other work matters more than its record.
  function tryWriting(write: () => void): void {
    try {
      write();
    } catch (error) {
      console.error(`The journal cannot be written: ${error}`);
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
    record(event: WardenEvent) {
      const entry = stamped("text" in event ? { ...event, text: maskSecrets(event.text) } : event);
      tryWriting(() => appendToLog(log, journalRecord.stringify(entry)));
      return entry;
    },
    events: () => journalRecord.parseKnownLines(`${textOf(files.earlierEvents)}\n${textOf(files.events)}`),
    transcript: (session: string) => journalRecord.parseKnownLines(textOf(files.transcript(session))),
    /** Hears each new line of every transcript, until the function that it gives is called. */
    follow(follower: Follower): () => void {
      followers.add(follower);
      return () => void followers.delete(follower);
    },
    /** Transcripts are kept apart from the events, so that a flood from the box cannot push those out. */
    openTranscript(session: string) {
      dropOldTranscripts();
      const path = files.transcript(session);
      tryWriting(() => {
        appendFileSync(path, "");
        rmSync(files.latestTranscript, { force: true });
        symlinkSync(join(basename(files.transcripts), basename(path)), files.latestTranscript);
      });
      let bytes = 0;
      return (line: TranscriptLine) => {
        const entry = stamped(line);
        for (const follower of followers) follower(session, line);
        if (bytes > bounds.transcriptBytes) return entry;
        const text = journalRecord.stringify(entry);
        bytes += Buffer.byteLength(text);
        const cut = stamped({ type: "notice", text: "The transcript is full. The rest of this session is not kept." });
        tryWriting(() => appendFileSync(path, bytes > bounds.transcriptBytes ? journalRecord.stringify(cut) : text));
        return entry;
      };
    },
  };
}
