import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { isKilled, KILLED_NOTICE } from "../../kill/control/permit.ts";
import { readReport } from "../../tasks/cli/status.ts";
import { countTasks, summarizeTasks, type TaskReport } from "../../tasks/report.ts";
import { listedStateOf, peekAtWarden } from "./box-state.ts";
import { openEngine } from "./open-box.ts";

type Listed = { name: string; state: string; source: string; report: TaskReport | undefined };

const toJson = ({ report, ...box }: Listed) => ({ ...box, tasks: report ? countTasks(report) : null });

/** The column of tasks is there only if some box has a queue. */
function tableOf(boxes: Listed[]): string[][] {
  const summaries = boxes.map(({ report }) => (report ? summarizeTasks(report) : ""));
  const tasks = (text = "") => (summaries.some(Boolean) ? [text] : []);
  return [
    ["BOX", "STATE", ...tasks("TASKS"), "REPOSITORY"],
    ...boxes.map(({ name, state, source }, at) => [name, state, ...tasks(summaries[at] || "-"), source]),
  ];
}

export function define(command: Command): void {
  command.action(async (options: BoxOptions) => {
    const { engine, home } = await openEngine();
    const killed = isKilled(home);
    const boxes = await Promise.all(
      (await listBoxes(engine)).map(async (box) => {
        // A box whose tasks cannot be read is still listed.
        const reading = box.isBeingDestroyed ? undefined : readReport(engine, box.name).catch(() => undefined);
        const [warden, report] = await Promise.all([peekAtWarden(engine, box), reading]);
        return { name: box.name, state: listedStateOf({ home, box }, warden), source: box.source, report };
      }),
    );
    if (options.json) sayJson({ boxes: boxes.map(toJson), killed });
    else if (boxes.length === 0) say("There is no box yet. Create one with `walledbox start --repo PATH`.");
    else sayTable(tableOf(boxes));
    if (killed && !options.json) say(KILLED_NOTICE);
  });
}
