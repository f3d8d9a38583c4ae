import type { Command } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { readAlerts, readLoopState } from "../../journal/cli/read-journal.ts";
import { quoted } from "../../journal/describe.ts";
import { plainLine, shortTime } from "../../lib/plain-text.ts";
import { askLoop } from "../../sessions/cli/ask-loop.ts";

async function inbox(options: BoxOptions & { clear?: boolean }): Promise<void> {
  const { engine, box } = await openBox(options);
  const [state, raised] = await Promise.all([readLoopState(engine, box.name), readAlerts(engine, box.name)]);
  const questions = state.questions.map(({ id, timeMs, text }) => ({ id, time: new Date(timeMs).toISOString(), text }));
  const done = raised.some(({ cause }) => cause === "done") ? (state.task?.done?.summary ?? null) : null;
  // These two are shown in full.
  const alerts = raised.filter(({ cause }) => cause !== "done" && cause !== "question");
  if (options.clear) await askLoop({ box: box.name }, { type: "clear-inbox", upTo: state.lastQuestionId });
  if (options.json) return sayJson({ done, questions, alerts });

  const parts = [
    ...(done === null ? [] : [`The agent has finished the task:\n${quoted("  | ", done)}`]),
    ...questions.map(({ id, time, text }) => `Question ${id}, ${shortTime(time)}:\n${quoted("  | ", text)}`),
    ...alerts.map(({ since, text, next }) => `Alert, ${shortTime(since)}: ${plainLine(text)}\n  ${plainLine(next)}`),
  ];
  if (questions.length > 0 && !options.clear)
    parts.push(`Answer with ${commandFor(box.name, `tell --answer ${questions[0]?.id} "TEXT"`)}.`);
  say(parts.join("\n\n") || "The inbox is empty.");
}

export function define(command: Command): void {
  command
    .option("--clear", "then clear the questions and notices; an alert stays until its cause is fixed")
    .action(inbox);
}
