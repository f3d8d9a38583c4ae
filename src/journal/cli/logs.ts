import { setTimeout as sleep } from "node:timers/promises";
import { type Command, InvalidArgumentError } from "commander";
import { commandFor, type OpenBox, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { plainJson } from "../../lib/plain-text.ts";
import { readLedger } from "../../providers/control/read-ledger.ts";
import { sessionCosts } from "../../providers/totals.ts";
import { readTask } from "../../tasks/cli/read-tasks.ts";
import { isFinished, type Task } from "../../tasks/task.ts";
import type { JournalEntry } from "../entry.ts";
import { withCost } from "../sessions.ts";
import { follow } from "./follow.ts";
import { boxHistory, taskHistory } from "./history.ts";
import { describeLine, type Line, lineJson, taskLines } from "./lines.ts";

type Options = BoxOptions & { follow?: boolean; lines?: number };
type Print = (line: Line) => void;

const USUAL_LINES = 200;
const LOOK_EVERY_MS = 2000;
const NO_WARDEN = "The box's warden is not running, so there is nothing more to follow.";

const isOver = ({ state, sessions }: Task) =>
  (isFinished(state) || state === "review" || state === "scheduled") && sessions.every(({ endedAt }) => endedAt);

/** Until the task is in review or finished. */
async function followTask({ engine, box }: OpenBox, first: Task, events: JournalEntry[], print: Print) {
  let task = first;
  const stop = new AbortController();
  async function watchRecord(): Promise<void> {
    while (!isOver(task) && !stop.signal.aborted) {
      await sleep(LOOK_EVERY_MS, undefined, { signal: stop.signal }).catch(() => {});
      task = await readTask(engine, box.name, task.id);
      taskLines(task).forEach(print);
    }
  }
  if (!isOver(task) && box.parts.warden === "running") {
    const isWanted = ({ start }: Line) =>
      start?.taskId === task.id || task.sessions.some(({ id }) => id === start?.session);
    const both = [watchRecord(), follow({ engine, box: box.name, events, isWanted, print, signal: stop.signal })];
    await Promise.all(both.map((work) => work.finally(() => stop.abort())));
    (await taskHistory(engine, box.name, task)).lines.forEach(print);
  }
  const show = commandFor(box.name, `task show ${task.id}`);
  note(isOver(task) ? `The state of ${task.id} is "${task.state}". See ${show}.` : NO_WARDEN);
}

async function logs(id: string | undefined, options: Options): Promise<void> {
  const opened = await openBox(options);
  const { engine, box } = opened;
  const task = id === undefined ? undefined : await readTask(engine, box.name, id);
  const [{ events, lines: all }, costs] = await Promise.all([
    task ? taskHistory(engine, box.name, task) : boxHistory(engine, box.name),
    readLedger(engine, box.name).then(sessionCosts),
  ]);
  const lines = all
    .slice(Math.max(all.length - (options.lines ?? (task ? all.length : USUAL_LINES)), 0))
    .map(({ entry, ...line }) => ({ ...line, entry: "repository" in entry ? entry : withCost(entry, costs) }));
  if (options.json && !options.follow) return sayJson({ entries: lines.map(lineJson) });

  const print: Print = (line) => say(options.json ? plainJson(lineJson(line)) : describeLine(line, !task));
  lines.forEach(print);
  if (task && all.length === 0) {
    const why =
      task.state === "running" ? " Its worktree is being set up, which includes installing its dependencies." : "";
    note(`${task.id} has had no session yet.${why}`);
  }
  if (!options.follow) return;
  const shown = new Set(all.map(({ key }) => key));
  const printNew: Print = (line) => {
    if (!shown.has(line.key)) print(line);
    shown.add(line.key);
  };
  if (task) return followTask(opened, task, events, printNew);
  const { signal } = new AbortController();
  if (box.parts.warden === "running")
    await follow({ engine, box: box.name, events, isWanted: () => true, print: printNew, signal });
  note(NO_WARDEN);
}

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .argument("[task]", "show only this task, such as t3, with all its sessions")
    .option("-f, --follow", "keep printing new entries; for a task, until it is in review or finished")
    .option(
      "-n, --lines <count>",
      `how many of the latest entries to print (default: ${USUAL_LINES}, or all of a task's)`,
      count,
    )
    .option("--json", "print JSON; with --follow, one entry a line")
    .action(logs);
}
