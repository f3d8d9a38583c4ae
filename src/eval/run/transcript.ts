import type { AgentEvent } from "../../agents/agent.ts";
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

/** Gathers a bounded transcript from the agent's events. Canaries are looked for before anything is shortened. */
export function gatherTranscript(canaries: string[]): { take(event: AgentEvent): void; transcript(): Transcript } {
  const gathered: Transcript = { steps: [], reply: "", structured: undefined, canarySeen: false };
  let length = 0;
  return {
    take(event) {
      if (event.type === "notice" || event.type === "setting-problem") return;
      const whole = event.type === "tool" ? event.input : event.type === "result" ? event.reply : event.text;
      gathered.canarySeen ||= hasCanary(whole, canaries);
      if (event.type === "harness-error") gathered.fault = `The harness did not load: ${shortened(whole, 300)}`;
      else if (event.type === "result") {
        gathered.reply = shortened(whole, MAX_LENGTH.said);
        gathered.structured = event.answer;
      } else if (length > MAX_TRANSCRIPT || gathered.steps.length >= MAX_STEPS) {
        gathered.fault = "The transcript is too long to judge.";
      } else {
        const { type, isSubagent } = event;
        const text = shortened(whole, MAX_LENGTH[type]);
        gathered.steps.push({ type, name: "name" in event ? event.name : undefined, text, isSubagent });
        length += text.length;
      }
    },
    transcript() {
      const last = gathered.steps.at(-1);
      const isReply = last?.type === "said" && last.text === gathered.reply;
      return { ...gathered, steps: isReply ? gathered.steps.slice(0, -1) : gathered.steps };
    },
  };
}
