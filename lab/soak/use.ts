// What a box at rest uses. None of it may grow with the number of tasks or faults.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PATHS } from "../../src/box/paths.ts";
import { orElse } from "../../src/lib/or-else.ts";
import { reported } from "../support/backups.ts";
import type { LabBox } from "../support/box.ts";
import { docker, succeeds } from "../support/run.ts";
import type { Use } from "./verdict.ts";
import { inVolume, pidOf, taskRows, tell, until } from "./watch.ts";

const HELPERS = ["warden", "gate", "relay"];
const LOOKS = 5;
/** The drafts and locks of state files, git and restic. */
const DRAFT = /\.jsonl?\.\d{2,}$|\.lock$|\.new$|(^|\/)(tmp_|\.?tmp[-.]|locks\/)|-tmp-/;

const list = (folder: string) => orElse(() => readdirSync(folder), []);
const listAll = (folder: string) => orElse(() => readdirSync(folder, { recursive: true, encoding: "utf8" }), []);
const countLines = async (...args: string[]) => (await succeeds(docker(args))).split("\n").length;

async function countProcesses(box: LabBox, part: string): Promise<number> {
  return readdirSync(`/proc/${await pidOf(box, part)}/root/proc`).filter((name) => /^\d+$/.test(name)).length;
}

function temporaryFiles(box: LabBox, pids: number[]): string[] {
  const drafts = ["journal", "ledger", "log", "mirror", "snapshots"].flatMap((volume) =>
    listAll(inVolume(box, volume)).flatMap((path) => (DRAFT.test(path) ? `${volume}/${path}` : [])),
  );
  return [...drafts, ...listAll(inVolume(box, "tmp")), ...pids.flatMap((pid) => list(`/proc/${pid}/root/tmp`))];
}

async function look(box: LabBox, pids: number[]): Promise<Use> {
  const sum = (of: (pid: number) => number) => pids.reduce((total, pid) => total + of(pid), 0);
  const privateKb = (pid: number) => Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  const worktrees = [
    inVolume(box, "var", PATHS.tasks.replace("/var/", "")),
    inVolume(box, "workspace", ".git/worktrees"),
  ];
  return {
    megabytes: Math.round(sum(privateKb) / 1000),
    openFiles: sum((pid) => list(`/proc/${pid}/fd`).length),
    containers: await countLines("ps", "--all", "--quiet"),
    volumes: await countLines("volume", "ls", "--quiet"),
    processes: (await countProcesses(box, "box")) + (await countProcesses(box, "sidecar")),
    worktrees: worktrees.flatMap(list).length,
    temporaryFiles: temporaryFiles(box, pids).length,
  };
}

/** Jobs come and go, so this is the least of several looks. The queue must have run out. */
export async function restingUse(box: LabBox): Promise<Use> {
  await until(box, "the worktrees to be removed", () => taskRows(box)?.every(({ hasWorktree }) => !hasWorktree));
  await reported(box, "mirror", "sync");
  const pids = await Promise.all(HELPERS.map((part) => pidOf(box, part)));
  const least = await look(box, pids);
  for (let looks = 1; looks < LOOKS; looks++) {
    const next = await sleep(2000).then(() => look(box, pids));
    for (const key of Object.keys(least) as (keyof Use)[]) least[key] = Math.min(least[key], next[key]);
  }
  tell(`at rest, with these temporary files: ${temporaryFiles(box, pids).slice(0, 60).join(" ")}`);
  return least;
}
