import { parseAgentLine } from "../../agents/claude/events.ts";
import { parseSettingEvents } from "../../agents/claude/setting-events.ts";
import { type SettingFindings, watchSettings } from "../../agents/claude/setting-problems.ts";
import type { Exec } from "../../engine/exec.ts";
import { framesOf } from "../../engine/streams.ts";
import { describeSettingProblem } from "../../journal/describe.ts";
import type { SettingProblem, TranscriptLine } from "../../journal/entry.ts";
import { messageOf } from "../../lib/failure.ts";
import { jsonOf, linesOf } from "../../lib/lines.ts";
import type { SessionFacts } from "../outcome.ts";

const MAX_LINE_BYTES = 8 * 1024 * 1024;
const KEPT_ERROR_TEXT = 2000;
const TICK_MS = 250;
/** A child can hold the output open after the result. */
const GRACE_AFTER_RESULT_MS = 5000;

type Watch = {
  onLine(line: TranscriptLine): void;
  /** Each line as Claude Code printed it, with nothing shortened. */
  onRawLine?(line: string): void;
  onSettingProblem?(problem: SettingProblem): void;
  signal: AbortSignal;
  maxSilenceMs: number;
  maxLengthMs: number;
};

export type AgentRun = Pick<SessionFacts, "result" | "endedFor"> & { errorText: string; settings?: SettingFindings };

/** Gives the agent its prompt and reads it until it ends, falls silent, runs too long or is interrupted. */
export async function runAgent(connection: Exec["connection"], prompt: string, watch: Watch): Promise<AgentRun> {
  let result: AgentRun["result"];
  let endedFor: AgentRun["endedFor"];
  let errorText = "";
  let hasLetGo = false;
  const letGo = (reason: AgentRun["endedFor"]) => {
    if (!hasLetGo) endedFor = reason;
    hasLetGo = true;
    connection.destroy();
  };
  const interrupt = () => letGo("interruption");
  const keepError = (text: string) => {
    errorText = `${errorText}${text}`.slice(-KEPT_ERROR_TEXT);
  };
  const settings = watchSettings((problem) => {
    watch.onLine({ type: "notice", text: describeSettingProblem(problem) });
    watch.onSettingProblem?.(problem);
  });

  // Time is counted in ticks, so that the hours for which a laptop slept count as one.
  let lengthMs = 0;
  let silenceMs = 0;
  let isResultLast = false;
  const ticker = setInterval(() => {
    lengthMs += TICK_MS;
    silenceMs += TICK_MS;
    if (isResultLast && silenceMs >= GRACE_AFTER_RESULT_MS) letGo(undefined);
    else if (!isResultLast && silenceMs >= watch.maxSilenceMs) letGo("silence");
    else if (lengthMs >= watch.maxLengthMs) letGo("length");
  }, TICK_MS);
  watch.signal.addEventListener("abort", interrupt);

  async function* standardOutput() {
    for await (const { stream, data } of framesOf(connection)) {
      if (stream === "stdout") yield data;
      else keepError(data.toString());
    }
  }

  try {
    if (watch.signal.aborted) interrupt();
    else connection.end(prompt);
    for await (const line of linesOf(standardOutput(), MAX_LINE_BYTES)) {
      watch.onRawLine?.(line);
      // The engine says here why it could not start the command.
      if (!line.startsWith("{")) keepError(`${line}\n`);
      for (const event of parseAgentLine(line)) {
        silenceMs = 0;
        isResultLast = event.type === "result" || (isResultLast && event.type === "notice");
        if (event.type === "result") result = event;
        else watch.onLine(event);
      }
      for (const event of parseSettingEvents(jsonOf(line))) settings.take(event);
    }
  } catch (error) {
    if (!hasLetGo) keepError(`\nThe connection to the box broke: ${messageOf(error)}`);
  } finally {
    clearInterval(ticker);
    watch.signal.removeEventListener("abort", interrupt);
  }
  return { result, endedFor, errorText: errorText.trim(), settings: settings.finish(endedFor === "silence") };
}
