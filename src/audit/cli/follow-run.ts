import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { commandFor, type OpenBox, openBox, openRunningBox } from "../../box/cli/open-box.ts";
import { displaySteps, type StepDisplay } from "../../box/cli/run-steps.ts";
import { askWarden, callWarden } from "../../box/control/warden-client.ts";
import { interruption, wasInterrupted } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import type { Engine } from "../../engine/client.ts";
import { JOURNAL } from "../../journal/cli/read-journal.ts";
import { Failure } from "../../lib/failure.ts";
import { plainJson, plainText } from "../../lib/plain-text.ts";
import { parseOrReport } from "../../lib/record.ts";
import { printDamage } from "../../lib/state-file.ts";
import type { Installed } from "../../policy/installed.ts";
import { readLedger } from "../../providers/control/read-ledger.ts";
import { dollars } from "../../providers/dollars.ts";
import { costOfRun } from "../cost.ts";
import {
  CANCEL_RUN,
  type Progress,
  progressSchema,
  type Run,
  type RunSpec,
  runRecord,
  START_RUN,
  WATCH_RUN,
} from "../protocol.ts";

export type RunOptions = BoxOptions & { detach?: boolean; show?: string | true; cancel?: boolean; out?: string };

const WARDEN_BACK_WITHIN_MS = 60_000;

async function readRuns(engine: Engine, box: string): Promise<Run[]> {
  const files = await engine.box(box).warden.readFiles(JOURNAL.runs);
  const runs = [...files]
    .filter(([name]) => name.endsWith(".json"))
    .flatMap(([name, text]) => parseOrReport(runRecord, name, text.toString(), printDamage) ?? []);
  return runs.sort((a, b) => a.id.localeCompare(b.id));
}

/** By its id or the end of that. With neither, the latest of its kind. */
export async function findRun(engine: Engine, box: string, kind: RunSpec["kind"], id: string | true): Promise<Run> {
  const isMeant = (run: Run) => run.order.kind === kind && (id === true || id === "latest" || run.id.endsWith(id));
  const run = (await readRuns(engine, box)).findLast(isMeant);
  if (!run)
    throw new Failure(`There is no ${kind}${id === true ? " yet" : ` "${id}"`}.`, {
      next: `See ${commandFor(box, `${kind} --help`)}.`,
    });
  return run;
}

/** Shows a run's steps until it has ended, through restarts of the warden. */
async function watch(engine: Engine, box: string, id: string): Promise<void> {
  const signal = interruption();
  const shown = new Map<string, string>();
  let display: StepDisplay | undefined;
  const show = ({ steps, events, waiting }: Progress) => {
    if (waiting && !display && shown.get("") !== waiting) note(`Waiting for ${waiting}`);
    shown.set("", waiting ?? "");
    if (steps.length > 0) display ??= displaySteps(steps);
    for (const event of events.filter((each) => shown.get(each.id) !== JSON.stringify(each))) {
      shown.set(event.id, JSON.stringify(event));
      display?.onEvent(event);
    }
  };
  try {
    for (let heardAtMs = Date.now(); ; await sleep(500, undefined, { signal })) {
      try {
        for await (const reply of askWarden(engine, box, WATCH_RUN, { type: "watch", id }, signal)) {
          if (reply.type === "result") show(progressSchema.parse(reply.value));
          heardAtMs = Infinity;
        }
        return;
      } catch (error) {
        heardAtMs = Math.min(heardAtMs, Date.now());
        if (signal.aborted || Date.now() - heardAtMs > WARDEN_BACK_WITHIN_MS) throw error;
      }
    }
  } finally {
    display?.close();
  }
}

function sayRun({ id, order, state, startedAt, costUsd, report, problem }: Run, options: RunOptions): void {
  const json = { id, kind: order.kind, state, startedAt, costUsd, problem: problem ?? null, ...report?.json };
  const progress = state === "failed" ? `abandoned: ${problem}` : `${state}.`;
  if (options.out && report) {
    mkdirSync(options.out, { recursive: true });
    writeFileSync(join(options.out, `${order.kind}-${id}.md`), `${plainText(report.markdown)}\n`);
    writeFileSync(join(options.out, `${order.kind}-${id}.json`), `${plainJson(json, 2)}\n`);
  }
  if (options.json) sayJson(json);
  else say(report?.markdown ?? `The ${order.kind} ${id} is ${progress}\nIt has cost ${dollars(costUsd)}.`);
  if (state !== "running" && !report?.isWhole) process.exitCode = 1;
}

/** Starts, shows or cancels an audit or a wave. */
export async function followRun(
  kind: RunSpec["kind"],
  options: RunOptions,
  makeSpec: (opened: OpenBox, installed: Installed) => Promise<RunSpec>,
) {
  const opened = await (options.show ? openBox(options) : openRunningBox(options, ["warden"]));
  const { engine, box } = opened;
  if (options.cancel) {
    await callWarden(engine, box.name, CANCEL_RUN, { type: "cancel" });
    return options.json
      ? sayJson({ state: "cancelled" })
      : say("Cancelled. Anything already sent to GitHub stays there.");
  }
  const start = async () => {
    const order = await makeSpec(opened, await requireInstalled(engine, box.name));
    return callWarden(engine, box.name, START_RUN, { type: "start", order });
  };
  const id = options.show ? (await findRun(engine, box.name, kind, options.show)).id : await start();
  if (!options.show)
    note(
      `The ${kind} ${id} keeps running if you close this terminal. ${commandFor(box.name, `${kind} --show`)} returns to it.`,
    );
  if (!options.detach && box.parts.warden === "running")
    await watch(engine, box.name, id).catch((error) => {
      if (!wasInterrupted()) throw error;
    });
  const [run, ledger] = await Promise.all([findRun(engine, box.name, kind, id), readLedger(engine, box.name)]);
  sayRun({ ...run, ...costOfRun(run, ledger) }, options);
}

export function takeRunOptions(command: Command): Command {
  return command
    .option("-d, --detach", "start it and return without waiting")
    .option("--show [id]", "follow or show the latest run, or the one with this id, instead of starting one")
    .option("--cancel", "cancel the current run")
    .option("--out <folder>", "also write the report to this folder, as Markdown and JSON");
}
