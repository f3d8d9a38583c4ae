import { askBox } from "../../box/control/ask-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { counted, shortTime } from "../../lib/plain-text.ts";
import countScript from "./count-unsaved.sh?raw";
import { readRecoveryState, recordedSnapshots } from "./records.ts";

const ANSWER_WITHIN_MS = 10_000;

/** In the box's own account, if it gives one. */
async function unsavedWork(engine: Engine, box: Box): Promise<string | undefined> {
  if (box.parts.box !== "running") return undefined;
  const command = ["sh", "-c", countScript, "count", PATHS.workspace];
  const answer = await askBox(engine.box(box.name), { command }, ANSWER_WITHIN_MS);
  const [, commits, files] = /^(\d{1,9}) (\d{1,9})\n$/.exec(answer?.stdout ?? "") ?? [];
  if (!commits) return undefined;
  return `${counted(Number(commits), "commit")} not pushed to any remote and ${counted(Number(files), "uncommitted change")}`;
}

/** What destroying a box deletes. A box that is too broken to say can still be destroyed. */
export async function listLosses(engine: Engine, box: Box): Promise<string[]> {
  const [work, snapshots, state] = await Promise.all([
    unsavedWork(engine, box),
    recordedSnapshots(engine, box.name).catch(() => []),
    readRecoveryState(engine, box.name).catch(() => undefined),
  ]);
  const [newest, mirrored] = [snapshots.at(-1), state?.mirrored?.report];
  return [
    `its copy of the repository, with ${work ?? "everything that is not pushed"}`,
    "the agent's memory, the databases, the installed packages and all other files in the box",
    `the mirror of its git history${mirrored ? `, with ${counted(mirrored.branches, "branch", "branches")}` : ""}`,
    newest
      ? `${counted(snapshots.length, "snapshot")}, the newest from ${shortTime(newest.time)} UTC`
      : "any snapshots",
    "its logs and transcripts, and its walls.toml and box.toml",
  ];
}
