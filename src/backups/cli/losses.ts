import { commandFor } from "../../box/cli/open-box.ts";
import { askBox } from "../../box/control/ask-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { counted, shortTime, someNames } from "../../lib/plain-text.ts";
import { readTaskList } from "../../tasks/cli/read-tasks.ts";
import { reportTasks, summarizeTasks } from "../../tasks/report.ts";
import type { TaskList } from "../../tasks/task-list.ts";
import type { MirrorReport } from "../protocol.ts";
import countScript from "./count-unsaved.sh?raw";
import { readRecoveryState, recordedSnapshots } from "./records.ts";

const ANSWER_WITHIN_MS = 10_000;

/** In the box's own account, if it gives one. */
async function unsavedWork(engine: Engine, box: Box): Promise<string | undefined> {
  if (box.parts.box !== "running") return undefined;
  const command = ["sh", "-c", countScript, "count", PATHS.workspace];
  const answer = await askBox(engine.box(box.name), { command }, ANSWER_WITHIN_MS);
  const [, commits, files, names = ""] = /^(\d{1,9}) (\d{1,9})\n(.*)/s.exec(answer?.stdout ?? "") ?? [];
  if (!commits) return undefined;
  const named = Number(files) > 0 ? ` (${someNames(names.split("\n").filter(Boolean), Number(files))})` : "";
  return `${counted(Number(commits), "commit")} not pushed to any remote and ${counted(Number(files), "uncommitted change")}${named}`;
}

/** For a box that is stopped, or gives no answer. */
function lastSeenWork(mirrored: MirrorReport | undefined): string {
  const { files = [], fileCount = 0 } = mirrored?.uncommitted ?? {};
  const seen = fileCount > 0 ? ` (at the last sync, these were not committed: ${someNames(files, fileCount)})` : "";
  return `everything that is not pushed or not committed${seen}`;
}

function describeTasks(list: TaskList): string[] {
  const summary = summarizeTasks(reportTasks(list, 0));
  return summary ? [`its tasks (${summary}), with their branches and the uncommitted files of their worktrees`] : [];
}

function howToKeep(box: string, mirrored: MirrorReport | undefined, hasTasks: boolean): string[] {
  const left = [...(mirrored?.refused ?? []), ...(mirrored?.left ?? []).map(({ path }) => path)];
  const fetched =
    "It fetches commits, stashes and uncommitted files, but no ignored files and nothing outside the repository.";
  const upgrade =
    "If the box still runs an earlier release, run `walledbox upgrade` before that, or it fetches only branches and tags.";
  // A report without `left` is from a program that mirrors only branches. The box may have been upgraded since.
  const isOld = mirrored && !mirrored.left;
  return [
    `To keep the git work, first run ${commandFor(box, "pull")}. ${fetched}${isOld ? ` ${upgrade}` : ""}`,
    ...(left.length > 0 ? [`It would leave behind: ${someNames(left)}.`] : []),
    `To keep the box's other files${hasTasks ? " and its tasks" : ""} too, run ${commandFor(box, "snapshots export FILE")}.`,
  ];
}

/** What destroying a box deletes, and how to keep it. A box that is too broken to say can still be destroyed. */
export async function describeLosses(engine: Engine, box: Box): Promise<string> {
  const [work, snapshots, state, list] = await Promise.all([
    unsavedWork(engine, box),
    recordedSnapshots(engine, box.name).catch(() => []),
    readRecoveryState(engine, box.name).catch(() => undefined),
    readTaskList(engine, box.name).catch(() => undefined),
  ]);
  const [newest, mirrored] = [snapshots.at(-1), state?.mirrored?.report];
  const tasks = list ? describeTasks(list) : [];
  const losses = [
    `its copy of the repository, with ${work ?? lastSeenWork(mirrored)}`,
    ...tasks,
    "the agent's memory, the databases, the installed packages and all other files in the box",
    `the mirror of its git history${mirrored ? `, with ${counted(mirrored.branches, "branch", "branches")}` : ""}`,
    newest
      ? `${counted(snapshots.length, "snapshot")}, the newest from ${shortTime(newest.time)} UTC`
      : "any snapshots",
    "its logs and transcripts, and its walls.toml and box.toml",
  ];
  const lines = losses.map((loss) => `  - ${loss}`);
  return [
    `Destroying "${box.name}" permanently deletes:`,
    ...lines,
    ...howToKeep(box.name, mirrored, tasks.length > 0),
  ].join("\n");
}
