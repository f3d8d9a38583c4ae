// Looks at a box from the engine's machine. That costs the box nothing, and works while it is down.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../src/lib/failure.ts";
import { orElse } from "../../src/lib/or-else.ts";
import { type TaskRow, taskListRecord } from "../../src/tasks/task-list.ts";
import type { LabBox } from "../support/box.ts";
import { lab } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";

const WITHIN_MS = 600_000;

export const tell = (text: string) => console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);

export function inVolume(box: LabBox, volume: string, ...path: string[]): string {
  return join(lab.machine.folder, "data", "volumes", box.container(volume), "_data", ...path);
}

/** Undefined while the list is missing or damaged. */
export function taskRows(box: LabBox): TaskRow[] | undefined {
  return orElse(
    () => taskListRecord.parse(readFileSync(inVolume(box, "journal", "tasks.json"), "utf8")).tasks,
    undefined,
  );
}

export async function pidOf(box: LabBox, part: string): Promise<number> {
  const pid = Number(await succeeds(docker(["inspect", "--format={{.State.Pid}}", box.container(part)])));
  if (!(pid > 1)) throw new Failure(`The ${part} is not running.`);
  return pid;
}

/** As `waitFor`, but it looks only once a second, and gives up with the box's log. */
export async function until(box: LabBox, what: string, isSo: () => unknown): Promise<void> {
  for (const deadline = Date.now() + WITHIN_MS; Date.now() < deadline; await sleep(1000)) {
    if (await isSo()) return;
  }
  const output = (await box.cli(["logs", "-n", "40"])).stdout;
  throw new Failure(`Waited ${WITHIN_MS / 60_000} minutes for ${what}.`, { output });
}
