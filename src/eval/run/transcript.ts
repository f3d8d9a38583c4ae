import { wholeEventsOf } from "../../agents/claude/whole-events.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Step } from "../attempt/records.ts";
import { hasCanary } from "../canary.ts";

const MAX_LENGTH = { said: 50_000, tool: 20_000, "tool-result": 10_000 };
/** A judge has to read all of it. */
const MAX_TRANSCRIPT = 400_000;
const MAX_STEPS = 1000;

export type Transcript = {
  steps: Step[];
  reply: string;
  /** The answer, where a shape was asked for. */
  structured: unknown;
  canarySeen: boolean;
  /** What makes it unfit to score, even if the session went well. */
  fault?: string;
};

/** Gathers a bounded transcript from Claude Code's lines. Canaries are looked for before anything is shortened. */
export function gatherTranscript(canaries: string[]): { take(line: string): void; transcript(): Transcript } {
  const gathered: Transcript = { steps: [], reply: "", structured: undefined, canarySeen: false };
  let length = 0;
  return {
    take(line) {
      for (const event of wholeEventsOf(line)) {
        gathered.canarySeen ||= hasCanary(event.text, canaries);
        if (event.type === "plugin-errors") gathered.fault = `The harness did not load: ${shortened(event.text, 300)}`;
        else if (event.type === "result") {
          gathered.reply = shortened(event.text, MAX_LENGTH.said);
          gathered.structured = event.structured;
        } else if (length > MAX_TRANSCRIPT || gathered.steps.length >= MAX_STEPS) {
          gathered.fault = "The transcript is too long to judge.";
        } else {
          const text = shortened(event.text, MAX_LENGTH[event.type]);
          gathered.steps.push({ ...event, name: event.name && shortened(event.name, 100), text });
          length += text.length;
        }
      }
    },
    transcript() {
      const last = gathered.steps.at(-1);
      const isReply = last?.type === "said" && last.text === gathered.reply;
      return { ...gathered, steps: isReply ? gathered.steps.slice(0, -1) : gathered.steps };
    },
  };
}
