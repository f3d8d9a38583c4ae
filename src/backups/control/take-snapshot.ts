import { randomBytes } from "node:crypto";
import type { ContainerState } from "../../engine/container.ts";
import { Failure } from "../../lib/failure.ts";
import { storageBounds } from "../../storage/settings.ts";
import { savedSchema } from "../job-task.ts";
import { type Reason, type Snapshot, snapshotSchema } from "../snapshot.ts";
import { requireImageId } from "./images.ts";
import { withPause } from "./pause.ts";
import { boxContainer, type JobContext, runTask } from "./run-task.ts";
import { systemWorks } from "./system-check.ts";

/** A sparse file of a petabyte must not keep a snapshot going for good. */
const GIVE_UP_AFTER_HOURS = 4;
const LIVE_EXPORTS = 2;
const NO_IMAGE = "0".repeat(64);

type SnapshotOptions = {
  reason: Reason;
  /** The last snapshot. Files that have not changed since are not read again. */
  parent: Snapshot | undefined;
  /** Whether the system worked, if that was seen before the box was stopped. */
  works?: boolean;
};

function saveVolumes(
  context: JobContext,
  box: ContainerState | undefined,
  parent: Snapshot | undefined,
  signal: AbortSignal,
) {
  context.progress("Saving the volumes");
  const isLive = box?.isRunning ?? false;
  return withPause(context, box, async (pause) => {
    const instant = { time: "", pauseSeconds: 0 };
    const task = { type: "save-volumes", parent, isLive, ...storageBounds(context.installed.walls.storage) } as const;
    const saved = await runTask(context, task, {
      signal: AbortSignal.any([signal, pause.signal]),
      onReady: async () => {
        instant.time = new Date().toISOString();
        await pause.begin();
      },
      onDone: async () => {
        instant.pauseSeconds = await pause.end();
      },
    });
    return { ...savedSchema.parse(saved), ...instant };
  });
}

/** A file that shrinks while it is exported cuts the tar short. So it is tried again, and then with the box paused. */
async function saveLayer(context: JobContext, box: ContainerState | undefined, draft: Snapshot, signal: AbortSignal) {
  const bounds = storageBounds(context.installed.walls.storage);
  const task = { type: "save-layer", draft, hasLayer: box !== undefined, ...bounds } as const;
  async function attempt(within: AbortSignal): Promise<Snapshot> {
    const over = new AbortController();
    async function* input(id: string) {
      yield* context.engine.container(id).exportChanges(over.signal);
      yield* context.engine.container(id).exportFiles(over.signal);
    }
    try {
      return snapshotSchema.parse(await runTask(context, task, { input: box && input(box.id), signal: within }));
    } finally {
      over.abort();
    }
  }
  context.progress("Saving the system");
  if (!box?.isRunning) return attempt(signal);
  for (let round = 0; round < LIVE_EXPORTS; round++) {
    const snapshot = await attempt(signal).catch(() => signal.throwIfAborted());
    if (snapshot) return snapshot;
    context.progress("The system was not saved completely; trying again");
  }
  return withPause(context, box, async (pause) => {
    await pause.begin();
    return attempt(AbortSignal.any([signal, pause.signal]));
  });
}

/** Saves a running, stopped or wrecked box. Nothing that it needs is asked of the box itself. */
export async function takeSnapshot(context: JobContext, { reason, parent, works }: SnapshotOptions): Promise<Snapshot> {
  const box = await boxContainer(context);
  const good = works ?? (box?.isRunning ? await systemWorks(context) : true);

  const giveUp = new AbortController();
  const tooLong = new Failure(`The snapshot was abandoned after ${GIVE_UP_AFTER_HOURS} hours.`, {
    next: "See what is large with `walledbox storage`.",
  });
  const timer = setTimeout(() => giveUp.abort(tooLong), GIVE_UP_AFTER_HOURS * 3_600_000);
  try {
    const startedMs = performance.now();
    const { id: volumes, ...saved } = await saveVolumes(context, box, parent, giveUp.signal);
    const draft: Snapshot = {
      format: 1,
      id: `${saved.time.replace(/[-:]/g, "").replace("T", "-").slice(0, 15)}-${randomBytes(2).toString("hex")}`,
      reason,
      good: good && box !== undefined,
      image: box ? requireImageId(context.installed.name, box) : NO_IMAGE,
      volumes,
      layer: null,
      ...saved,
      volumesSeconds: Math.round(performance.now() - startedMs) / 1000,
    };
    return await saveLayer(context, box, draft, giveUp.signal);
  } finally {
    clearTimeout(timer);
  }
}
