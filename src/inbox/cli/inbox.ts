import type { Command } from "commander";
import pLimit from "p-limit";
import { commandFor, type OpenBox, openBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { readAlerts, readLoopState } from "../../journal/cli/read-journal.ts";
import { quoted } from "../../journal/describe.ts";
import { plainLine, quotedLine, shortTime } from "../../lib/plain-text.ts";
import { askLoop } from "../../sessions/cli/ask-loop.ts";
import { findTask, readTaskList } from "../../tasks/cli/read-tasks.ts";
import type { TaskRow } from "../../tasks/task-list.ts";
import { CLEAR_TASK_NOTICES } from "../protocol.ts";
import { isAboutQuestions } from "../task-alerts.ts";
import { listTaskQuestions, type TaskQuestion } from "../task-questions.ts";

const READS_AT_ONCE = 8;

/** Only a task's own record has the whole of a long question. */
function readTaskQuestions({ engine, box }: OpenBox, rows: TaskRow[]): Promise<TaskQuestion[]> {
  return pLimit(READS_AT_ONCE).map(listTaskQuestions(rows), async (question) => {
    const task = question.text.endsWith("…") ? await findTask(engine, box.name, question.task) : undefined;
    const whole = task?.messages.find(({ type, number }) => type === "question" && number === question.id);
    return { ...question, text: whole?.text ?? question.text };
  });
}

async function clearTaskNotices({ engine, box }: OpenBox, rows: TaskRow[], questions: TaskQuestion[]): Promise<void> {
  const times = [...rows.map(({ since }) => since), ...questions.map(({ time }) => time)];
  const upTo = questions.reduce((most, { id = 0 }) => Math.max(most, id), 0);
  // A warden from before tasks has none.
  if (rows.length > 0)
    await callWarden(engine, box.name, CLEAR_TASK_NOTICES, { upTo, seenUntil: times.sort().at(-1) ?? "" });
}

function describeTaskQuestion(
  box: string,
  { id, time, text, task, title, isBlocking }: TaskQuestion,
  isCleared = false,
): string {
  const head = `Question${id === undefined ? "" : ` ${id}`}, ${shortTime(time)}, from ${task} ${quotedLine(title, 60)}`;
  const command = isBlocking
    ? `task answer ${task}`
    : id === undefined || isCleared
      ? `tell --task ${task}`
      : `tell --answer ${id}`;
  const how = `${isBlocking ? "The task is waiting. Answer" : "Answer"} with ${commandFor(box, `${command} "TEXT"`)}.`;
  return `${head}:\n${quoted("  | ", text)}\n  ${how}`;
}

async function inbox(options: BoxOptions & { clear?: boolean }): Promise<void> {
  const opened = await openBox(options);
  const { engine, box } = opened;
  const [state, raised, { tasks }] = await Promise.all([
    readLoopState(engine, box.name),
    readAlerts(engine, box.name),
    readTaskList(engine, box.name),
  ]);
  const questions = state.questions.map(({ id, timeMs, text }) => ({ id, time: new Date(timeMs).toISOString(), text }));
  const ofTasks = await readTaskQuestions(opened, tasks);
  const done = raised.some(({ cause }) => cause === "done") ? (state.task?.done?.summary ?? null) : null;
  // These are shown in full.
  const alerts = raised.filter(({ cause }) => cause !== "done" && cause !== "question" && !isAboutQuestions(cause));
  if (options.clear) {
    await askLoop({ box: box.name }, { type: "clear-inbox", upTo: state.lastQuestionId });
    await clearTaskNotices(opened, tasks, ofTasks);
  }
  if (options.json) return sayJson({ done, questions: [...questions, ...ofTasks], alerts });

  const parts = [
    ...(done === null ? [] : [`The agent has finished the task:\n${quoted("  | ", done)}`]),
    ...ofTasks.map((question) => describeTaskQuestion(box.name, question, options.clear)),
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
