import { refuseNewerFormat } from "../lib/format.ts";
import { jsonOf } from "../lib/lines.ts";

/** The journal's files under `folder`. */
export function journalFiles(folder: string) {
  return {
    events: `${folder}/events.jsonl`,
    /** The older half. */
    earlierEvents: `${folder}/events.jsonl.1`,
    alerts: `${folder}/alerts.json`,
    /** The task, the messages and where the loop stands. */
    loop: `${folder}/loop.json`,
    proposals: `${folder}/proposals.json`,
    /** A file for each audit and wave. */
    runs: `${folder}/runs`,
    filedIssues: `${folder}/issues.json`,
    transcripts: `${folder}/sessions`,
    transcript: (session: string) => `${folder}/sessions/${session}.jsonl`,
    /** A link to the latest session's transcript. */
    latestTranscript: `${folder}/latest.jsonl`,
  };
}

/** The entries of a JSONL text. A line that a crash cut short is passed over; a newer format is refused. */
export function entriesOf<T>(schema: { safeParse(value: unknown): { data?: T } }, text: string): T[] {
  return text.split("\n").flatMap((line) => {
    const value = jsonOf(line);
    if (typeof value === "object" && value !== null && "format" in value)
      refuseNewerFormat(value.format, "The journal");
    return schema.safeParse(value).data ?? [];
  });
}
