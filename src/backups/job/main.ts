import { Writable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { PATHS } from "../../box/paths.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { WRITABLE_VOLUMES } from "../../box/volumes.ts";
import { diffRequestSchema } from "../../undo/changes.ts";
import { repairGitFolder } from "../../undo/job/damage.ts";
import { diffPresent, diffSession, diffTask } from "../../undo/job/diff.ts";
import { planUndo } from "../../undo/job/plan.ts";
import { takeCheckpoints } from "../../undo/job/take-checkpoint.ts";
import { bringTaskBack, checkBranches, planTaskUndo, takeTaskBack } from "../../undo/job/task-branch.ts";
import { undoTo } from "../../undo/job/undo.ts";
import { branchQuestionsSchema } from "../../undo/task-work.ts";
import { BOX_IN_JOB, type JobTask, jobTaskSchema } from "../job-task.ts";
import { sendArchive, takeArchive } from "./archive.ts";
import { carryAccounts } from "./carry-accounts.ts";
import { compareLayer } from "./compare-layer.ts";
import { guardDisk, refuseFullMirror } from "./disk-guard.ts";
import { saveImage, sendImage } from "./images.ts";
import { syncMirror } from "./mirror.ts";
import { readMirror, sendLfsObjects, serveMirror } from "./mirror-read.ts";
import { planLayer, sendLayer } from "./read-layer.ts";
import { report } from "./report.ts";
import { saveBox } from "./save-box.ts";
import { saveLayer } from "./save-layer.ts";
import { readCatalog } from "./store.ts";
import { tidy, verify } from "./upkeep.ts";
import { findInVolumes, restoreVolumes } from "./volumes.ts";

let sent = 0;

function send(chunks: AsyncIterable<Buffer>): Promise<void> {
  const write = (chunk: Buffer, _encoding: string, done: () => void) => {
    sent += chunk.length;
    process.stdout.write(chunk, done);
  };
  return pipeline(chunks, new Writable({ write }));
}

const READERS_OF_INPUT = ["save-layer", "save-image", "take-archive", "serve-mirror", "diff", "check-branches"];
const PLACE = {
  mirror: PATHS.mirror,
  workspace: PATHS.workspace,
  volumes: { root: BOX_IN_JOB, folders: WRITABLE_VOLUMES.map((volume) => `/${volume}`) },
};

async function carryOut(task: JobTask): Promise<unknown> {
  switch (task.type) {
    case "save-volumes":
      return saveBox(task);
    case "compare-layer":
      return compareLayer();
    case "save-layer":
      return saveLayer(task, process.stdin);
    case "save-image":
      return saveImage(task.image, process.stdin);
    case "catalog":
      return readCatalog();
    case "send-image":
      return send(sendImage(task.image));
    case "plan-layer":
      return planLayer(task.snapshot, task.selection);
    case "send-layer":
      return send(sendLayer(task.snapshot, task.selection));
    case "carry-accounts":
      return carryAccounts(task.snapshot);
    case "find-in-volumes":
      return findInVolumes(task.snapshot, task.path);
    case "restore-volumes":
      return restoreVolumes(BOX_IN_JOB, task.snapshot, task.path);
    case "tidy":
      return tidy(task.drop);
    case "verify":
      return verify(task.share);
    case "send-archive":
      return send(sendArchive(task.description));
    case "take-archive":
      return takeArchive(process.stdin);
    case "mirror": {
      await refuseFullMirror(task.budgetBytes);
      const { workspace, mirror, volumes } = PLACE;
      const { state, ...synced } = await syncMirror(workspace, mirror, { volumes, budgetBytes: task.budgetBytes });
      if (task.checkpoints?.length) await takeCheckpoints(PLACE, state, task.checkpoints);
      return synced;
    }
    case "diff": {
      const request = diffRequestSchema.parse(await json(process.stdin));
      if (task.work) return diffTask(PATHS.mirror, task.work, request.withPatches);
      return task.subject
        ? diffSession(PATHS.mirror, task.subject, request.withPatches)
        : diffPresent(PATHS.mirror, request);
    }
    case "plan-undo":
      return planUndo(PLACE, task.subject);
    case "repair-git":
      return repairGitFolder(PLACE, task.subject, task.id);
    case "undo":
      return undoTo(PLACE, task.subject, task.id);
    case "plan-undo-task":
      return planTaskUndo(PLACE, task.work);
    case "undo-task":
      return takeTaskBack(PLACE, task.work);
    case "bring-back-task":
      return bringTaskBack(PLACE, task.work, task.saved);
    case "check-branches":
      return checkBranches(PLACE, branchQuestionsSchema.parse(await json(process.stdin)));
    case "read-mirror":
      return readMirror(task.commits);
    case "send-lfs":
      return send(sendLfsObjects(task.ids));
    case "serve-mirror":
      return send(serveMirror(process.stdin));
  }
}

/** Runs git or restic over what the box wrote. As process 1, its end is the end of all that it started. */
export async function main([argument = ""]: string[]): Promise<void> {
  process.on("SIGTERM", () => process.exit(1));
  const inputEnded = new Promise((resolve) => process.stdin.on("close", resolve).on("end", resolve));
  try {
    const task = jobTaskSchema.parse(JSON.parse(argument));
    if (!READERS_OF_INPUT.includes(task.type)) process.stdin.on("end", () => process.exit(0)).resume();
    const guards = "reserveBytes" in task ? [guardDisk(task.type, task.reserveBytes)] : [];
    const value = await Promise.race([...guards, carryOut(task)]);
    await report({ type: "done", value, sent });
    process.stdin.resume();
    await inputEnded;
    process.exit(0);
  } catch (error) {
    await report({ type: "failure", failure: serializeFailure(error) });
    process.exit(1);
  }
}
