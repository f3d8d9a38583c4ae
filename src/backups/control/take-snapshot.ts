import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { ContainerState } from "../../engine/container.ts";
import { Failure } from "../../lib/failure.ts";
import { succeeds } from "../../lib/or-else.ts";
import { compactTime } from "../../lib/plain-text.ts";
import { storageBounds } from "../../storage/settings.ts";
import { type Instant, type LayerChanges, layerComparisonSchema } from "../job-task.ts";
import { type Reason, type Snapshot, snapshotSchema } from "../snapshot.ts";
import { requireImageId } from "./images.ts";
import { addHiddenFiles, type FolderAnswers } from "./layer-folder.ts";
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
  /** The folder of the box's layer on the engine's machine, if it is known. */
  layerFolder?: string;
  answers: FolderAnswers;
};
type Plan = SnapshotOptions & { box: ContainerState | undefined; good: Promise<boolean>; signal: AbortSignal };

/** The layer cannot be read from its folder on this engine. */
class NoLayerFolder extends Error {}

function signalled<T = void>() {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Starts the job that compares the layer's folder with the image, and has it wait for the pause. */
function startComparison(context: JobContext, box: ContainerState, layerFolder: string, { answers, signal }: Plan) {
  const learned = new Map(answers);
  const [ready, paused, done] = [signalled(), signalled(), signalled<unknown>()];
  const ended = runTask(
    context,
    { type: "compare-layer", layerFolder, image: box.imageId },
    {
      signal,
      onReady: () => {
        ready.resolve();
        return Promise.race([paused.promise, signal.aborted || once(signal, "abort")]);
      },
      onDone: done.resolve,
    },
  );
  const giveUp = (): never => {
    throw new NoLayerFolder();
  };
  const isUsable = succeeds(Promise.race([ready.promise, ended]));
  return {
    isUsable,
    ended: ended.catch(() => {}),
    async compare(): Promise<LayerChanges> {
      paused.resolve();
      const comparison = layerComparisonSchema.parse(await Promise.race([done.promise, ended]).catch(giveUp));
      return addHiddenFiles(context.engine.container(box.id), comparison, learned).catch(giveUp);
    },
    /** Only for a box that was still. A wrong answer would have every later snapshot delete a folder's files. */
    keepAnswers(): void {
      answers.clear();
      for (const [identity, shows] of learned) answers.set(identity, shows);
    },
  };
}

/** Saves the volumes and, if the plan has its folder, the layer. Without the layer, the result is only a draft. */
function saveInOnePause(context: JobContext, plan: Plan): Promise<Snapshot> {
  const { box, parent, reason, layerFolder } = plan;
  const startedMs = performance.now();
  return withPause(context, box, async (pause) => {
    const over = new AbortController();
    const signal = AbortSignal.any([plan.signal, pause.signal, over.signal]);
    const comparison = box && layerFolder ? startComparison(context, box, layerFolder, { ...plan, signal }) : undefined;
    void comparison?.isUsable.then((isUsable) => (isUsable ? context.progress("Saving the system") : over.abort()));

    let begun: { time: string; good: boolean; layer: Promise<LayerChanges> | undefined } | undefined;
    async function begin(): Promise<void> {
      const [good] = await Promise.all([plan.good, comparison?.isUsable]);
      signal.throwIfAborted();
      await pause.begin();
      begun = { time: new Date().toISOString(), good, layer: comparison?.compare() };
      begun.layer?.catch(() => {});
    }
    async function end({ time, good, ...rest }: NonNullable<typeof begun>): Promise<Instant> {
      const layer = await rest.layer;
      const pauseSeconds = await pause.end();
      comparison?.keepAnswers();
      const id = `${compactTime(time)}-${randomBytes(2).toString("hex")}`;
      const image = box ? requireImageId(context.installed.name, box) : NO_IMAGE;
      const volumesSeconds = Math.round(performance.now() - startedMs) / 1000;
      return { facts: { id, time, reason, good, image, pauseSeconds, volumesSeconds }, layer };
    }
    const bounds = storageBounds(context.installed.walls.storage);
    const task = { type: "save-volumes", parent, layerFolder, isLive: box?.isRunning ?? false, ...bounds } as const;
    try {
      return snapshotSchema.parse(
        await runTask(context, task, { signal, onReady: () => (begun ? end(begun) : begin()) }),
      );
    } catch (error) {
      plan.signal.throwIfAborted();
      pause.signal.throwIfAborted();
      throw (await comparison?.isUsable) === false ? new NoLayerFolder() : error;
    } finally {
      over.abort();
      await comparison?.ended;
    }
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
  context.progress("Saving the system from an export of the whole container");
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
export async function takeSnapshot(context: JobContext, options: SnapshotOptions): Promise<Snapshot> {
  const box = await boxContainer(context);
  const works = options.works ?? (box?.isRunning ? systemWorks(context) : true);
  const good = Promise.resolve(box !== undefined && works);
  good.catch(() => {});

  const giveUp = new AbortController();
  const tooLong = new Failure(`The snapshot was abandoned after ${GIVE_UP_AFTER_HOURS} hours.`, {
    next: "See what is large with `walledbox storage`.",
  });
  const timer = setTimeout(() => giveUp.abort(tooLong), GIVE_UP_AFTER_HOURS * 3_600_000);
  const plan = { ...options, box, good, signal: giveUp.signal };
  try {
    context.progress("Saving the volumes");
    const saved = await saveInOnePause(context, plan).catch((error) => {
      if (!(error instanceof NoLayerFolder)) throw error;
      return saveInOnePause(context, { ...plan, layerFolder: undefined });
    });
    return saved.layer ? saved : await saveLayer(context, box, saved, giveUp.signal);
  } finally {
    clearTimeout(timer);
  }
}
