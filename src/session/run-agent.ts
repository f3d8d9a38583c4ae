import { parseAgentLine } from "../agent/events.ts";
import type { Exec } from "../engine/exec.ts";
import { framesOf } from "../engine/streams.ts";
import { messageOf } from "../messages/failure.ts";
import type { TranscriptLine } from "../messages/journal-entry.ts";
import { linesOf } from "../messages/lines.ts";
import type { SessionFacts } from "./outcome.ts";

const MAX_LINE_BYTES = 8 * 1024 * 1024;
const KEPT_ERROR_TEXT = 2000;
// Longer than any one tool call or model request of Claude Code's may take.
const TIMING = { silenceMs: 30 * 60_000, graceAfterResultMs: 5000 };

type Watch = { onLine(line: TranscriptLine): void; signal: AbortSignal; timing?: typeof TIMING };

/** Gives the agent its prompt and reads it until it ends, falls silent or is interrupted. */
export async function runAgent(
  connection: Exec["connection"],
  prompt: string,
  { onLine, signal, timing = TIMING }: Watch,
): Promise<Omit<SessionFacts, "gate"> & { errorText: string }> {
  let result: SessionFacts["result"];
  let endedFor: SessionFacts["endedFor"];
  let errorText = "";
  let hasLetGo = false;
  const letGo = (reason: SessionFacts["endedFor"]) => {
    endedFor = reason;
    hasLetGo = true;
    connection.destroy();
  };
  const interrupt = () => letGo("interruption");
  let timer = setTimeout(letGo, timing.silenceMs, "silence");
  if (signal.aborted) interrupt();
  signal.addEventListener("abort", interrupt);

  async function* standardOutput() {
    for await (const { stream, data } of framesOf(connection)) {
      if (stream === "stdout") yield data;
      else errorText = `${errorText}${data}`.slice(-KEPT_ERROR_TEXT);
    }
  }

  try {
    connection.end(prompt);
    for await (const line of linesOf(standardOutput(), MAX_LINE_BYTES)) {
      for (const event of parseAgentLine(line)) {
        clearTimeout(timer);
        // A child can hold the output open after the result.
        timer =
          event.type === "result"
            ? setTimeout(letGo, timing.graceAfterResultMs, undefined)
            : setTimeout(letGo, timing.silenceMs, "silence");
        if (event.type === "result") result = event;
        else onLine(event);
      }
    }
  } catch (error) {
    if (!hasLetGo) errorText += `\nThe connection to the box broke: ${messageOf(error)}`;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", interrupt);
  }
  return { result, endedFor, errorText: errorText.trim() };
}
