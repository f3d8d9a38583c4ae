import { counted, plainLine, plainText, quotedLine, shortened } from "../lib/plain-text.ts";
import type { JournalEntry, SessionEnd, SettingProblem } from "./entry.ts";

const RESULT_LINES = 12;

/** Every line of the box's text is marked, so that none can pass for the warden's own. */
export function quoted(mark: string, text: string): string {
  return plainText(text.trimEnd())
    .split("\n")
    .map((line) => `${mark}${line}`.trimEnd())
    .join("\n");
}

/** Puts the time before the first line, and indents the other lines to match. */
export function withTime(time: string, text: string): string {
  const prefix = `${time.slice(0, 19).replace("T", " ")} `;
  return `${prefix}${text.replaceAll("\n", `\n${" ".repeat(prefix.length)}`)}`;
}

function excerpt(text: string): string {
  const lines = text.trimEnd().split("\n");
  const shown = lines.slice(0, RESULT_LINES).map((line) => shortened(line, 240));
  const hidden = lines.length - RESULT_LINES;
  return [...shown, ...(hidden > 0 ? [`(${hidden} more lines)`] : [])].join("\n");
}

export const describeSettingProblem = ({ setting, effect }: SettingProblem) => plainLine(`${setting} ${effect}.`);

export const describeCommits = ({ commits, areCommitsUnknown }: Pick<SessionEnd, "commits" | "areCommitsUnknown">) =>
  areCommitsUnknown ? "an unknown number of commits" : counted(commits.length, "commit");

function describeEnd(end: SessionEnd): string {
  const { session, outcome, commits, costUsd, summary, outOfMemory, settingProblems = [] } = end;
  const cost = costUsd === undefined ? "" : `, $${costUsd.toFixed(2)}`;
  return [
    `Session ${session} ended: ${outcome}, ${describeCommits(end)}${cost}${outOfMemory ? ", out of memory" : ""}`,
    ...commits.map(({ id, subject }) => plainLine(`  commit ${id.slice(0, 7)} ${subject}`)),
    ...settingProblems.map((problem) => `  setting: ${describeSettingProblem(problem)}`),
    ...(outcome === "success" || !summary ? [] : [quoted("  | ", summary)]),
  ].join("\n");
}

/** Text that is safe to print. It may have several lines. */
export function describeEntry(entry: JournalEntry): string {
  switch (entry.type) {
    case "warden-started":
      return "The warden started";
    case "part-started":
      return plainLine(`Started the ${entry.part}`);
    case "wired":
      return "Connected the box to the gate";
    case "fault":
      return plainLine(`Fault: ${entry.text}`);
    case "alert":
      return plainLine(`Alert: ${entry.text} Next: ${entry.next}`);
    case "note":
      return plainLine(entry.text);
    case "session-started":
      return plainLine(`Session ${entry.session} began: ${quotedLine(entry.task, 200)}`);
    case "session-ended":
      return describeEnd(entry);
    case "prompt":
      return `(The agent was given a prompt of ${entry.text.split("\n").length} lines.)`;
    case "said":
      return quoted("agent: ", entry.text);
    case "tool":
      return quoted(`> ${plainLine(entry.name)}: `, excerpt(entry.text));
    case "tool-result":
      return quoted(entry.isError ? "  ! " : "  | ", excerpt(entry.text) || "(no output)");
    case "notice":
      return plainLine(`(${entry.text})`);
  }
}
