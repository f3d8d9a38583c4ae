// Snapshots, restores and repairs, with real records on a temporary folder. The engine is a model in memory, in which
// a box's volumes and its container's own files are each one word.
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { Duplex, PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { boxSpecFor } from "../../box/control/bring-up.ts";
import { PATHS } from "../../box/paths.ts";
import { openAlerts } from "../../journal/alerts.ts";
import { openJournal } from "../../journal/journal.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { sampleInstalled } from "../../policy/sample-installed.ts";
import { findSnapshot, STORE, snapshotRecord } from "../snapshot.ts";
import { RECOVERY_STATE } from "../state.ts";
import { findUnfinishedRestore } from "./backups.ts";
import { finishPending } from "./change.ts";
import { openRecovery, ownSnapshots } from "./context.ts";
import { findReasonToReplace, repairSystem, replaceContainer } from "./renew.ts";
import { carryOut, cleanUpAfterCrash } from "./requests.ts";

vi.mock("../../box/paths.ts", async (original) => {
  const real = await original();
  const journal = (await import("node:fs")).mkdtempSync(`${(await import("node:os")).tmpdir()}/recovery-`);
  return {
    ...real,
    PATHS: { ...real.PATHS, journal, snapshots: `${journal}/snapshots`, filledMark: `${journal}/filled.json` },
  };
});
vi.mock("../../box/warden/shutdown.ts", () => ({ shutDownBox: ({ engine }) => engine.box("shop").stop() }));
vi.mock("../../box/control/engine-stopped.ts", () => ({ hasEngineStopped: async () => world.hasStopped }));

const installed = sampleInstalled();
const BOX = "walledbox-shop.box";
const SIDECAR = "walledbox-shop.sidecar";
const IMAGE = `sha256:${"a".repeat(64)}`;
const newId = () => randomBytes(32).toString("hex");

let world;
const find = (key) => world.containers.find(({ id, name }) => id === key || name === key);
const contents = () => [world.volumes, find(BOX)?.files];

/** Every call to the engine passes here, where a test can make it fail or hang. */
const watched = (calls) =>
  Object.fromEntries(
    Object.entries(calls).map(([name, call]) => [
      name,
      async (...args) => {
        await world.before(name);
        return call(...args);
      },
    ]),
  );

function create({ name, labels }) {
  world.containers.push({ id: newId(), name, labels, imageId: IMAGE, imageName: "walledbox:1", files: "" });
}

function container(key) {
  const set = (fields) => void Object.assign(find(key), fields);
  return {
    ...watched({
      state: () => structuredClone(find(key)),
      exec: () => ({ exitCode: find(key).files.includes("wrecked") ? 127 : 0 }),
      stop: () => set({ isRunning: false }),
      pause: () => set({ isPaused: true }),
      rename: (name) => set({ name }),
      remove: () => void world.containers.splice(world.containers.indexOf(find(key)), 1),
      unpack: async (tar) => set({ files: find(key).files + (await text(tar)) }),
    }),
    unpause: async () => set({ isPaused: false }),
    containers: async () => world.containers.map(({ id, name, labels }) => ({ id, names: [name], labels })),
    findLayerFolder: async () => undefined,
    exportChanges: () => [],
    exportFiles: () => [Buffer.from(find(key).files)],
  };
}

function keep(data) {
  const id = newId();
  world.saved[id] = data;
  return id;
}

const jobs = watched({
  async "save-volumes"(_task, { input, report }) {
    const answers = input[Symbol.asyncIterator]();
    const awaitTurn = async () => {
      report({ type: "ready" });
      return JSON.parse((await answers.next()).value);
    };
    await awaitTurn();
    await world.before("read-volumes");
    const isTorn = find(BOX)?.isRunning && !find(BOX).isPaused;
    const volumes = keep(isTorn ? "torn" : world.volumes);
    return { format: 2, ...(await awaitTurn()).facts, volumes, layer: null, files: 1, bytes: 1, storedBytes: 1 };
  },
  async "save-layer"({ draft, hasLayer }, { input }) {
    const snapshot = { ...draft, layer: hasLayer ? keep(await text(input)) : null };
    saveRecord(snapshotRecord, `${STORE.catalog}/${snapshot.id}.json`, snapshot);
    return snapshot;
  },
  mirror() {
    const lists = { rewritten: [], deleted: [], refused: [], left: [] };
    return { branches: 1, tags: 0, defaultBranch: null, updated: 0, lfs: { used: false, held: false }, ...lists };
  },
  undo: ({ id, subject }) => ({ undo: id, undid: subject.id, at: new Date().toISOString(), notes: [] }),
  "find-in-volumes": () => {},
  "plan-layer": () => ({ deletions: [], packages: [], strays: [] }),
  "send-layer": ({ snapshot, selection }, { send }) =>
    send(selection.part === "data" ? "" : world.saved[snapshot.layer]),
  async "restore-volumes"({ snapshot }) {
    world.volumes = "half written";
    await world.before("write-volumes");
    world.volumes = world.saved[snapshot.volumes];
  },
});

/** Speaks as a job's container does, in the engine's frames. */
function withAttachedJob({ command }, talk, signal) {
  const [input, output, task] = [new PassThrough(), new PassThrough(), JSON.parse(command.at(-1))];
  const frame = (stream, data) => {
    const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
    header.writeUInt32BE(Buffer.byteLength(data), 4);
    output.write(Buffer.concat([header, Buffer.from(data)]));
  };
  let sent = 0;
  const report = (message) => frame(2, `${JSON.stringify(message)}\n`);
  const send = (data) => {
    sent += data.length;
    frame(1, data);
  };
  jobs[task.type](task, { input: input.on("error", () => {}), report, send }).then(
    (value) => report({ type: "done", value, sent }),
    ({ message }) => report({ type: "failure", failure: { cause: message } }),
  );
  const connection = Duplex.from({ writable: input, readable: output }).on("error", () => {});
  signal?.addEventListener("abort", () => connection.destroy(signal.reason));
  return talk(connection);
}

/** There is none unless a test adds it. */
function sidecar() {
  const set = async (fields) => void Object.assign(find(SIDECAR) ?? {}, fields);
  return { ...container(SIDECAR), stop: () => set({ isRunning: false }), unpause: () => set({ isPaused: false }) };
}

const engine = {
  ...watched({ create }),
  container,
  box: () => ({ ...container(BOX), sidecar: sidecar(), warden: { isRunning: async () => true } }),
  withAttachedJob,
  images: { list: async () => [IMAGE] },
};

/** A warden knows only what its predecessors stored. */
function startWarden() {
  const journal = openJournal(PATHS.journal);
  const warden = { engine, journal, alerts: openAlerts(PATHS.journal, journal) };
  const bringUp = async () => {
    if (!recovery.state().pending) find(BOX).isRunning = true;
  };
  const recovery = openRecovery(warden, {
    exclusively: (work) => work(),
    bringUp,
    beforeStop() {},
    queue: () => ({ rows: () => [] }),
  });
  return { ...recovery, installed, progress() {} };
}

const takeSnapshot = (context) => carryOut(context, { type: "snapshot", reason: "asked" });
const restore = (context, snapshot) => carryOut(context, { type: "restore", snapshot, path: "/" });
const failAt = (step) => (name) => {
  if (name === step) throw new Error("The disk is full.");
};

/** A running box that was "old" at its one snapshot, and is "new" now. */
async function changedBox() {
  rmSync(PATHS.journal, { recursive: true });
  mkdirSync(PATHS.journal);
  world = { containers: [], volumes: "old", saved: {}, before() {} };
  create(boxSpecFor(installed));
  Object.assign(find(BOX), { files: "old", isRunning: true });
  const context = startWarden();
  const { id } = await takeSnapshot(context);
  [world.volumes, find(BOX).files] = ["new", "new"];
  return { context, id };
}

let [context, id] = [];
beforeEach(async () => {
  ({ context, id } = await changedBox());
});
afterEach(() => vi.useRealTimers());
afterAll(() => rmSync(PATHS.journal, { recursive: true }));

test("a restore brings back the volumes and the system, and can be undone", async () => {
  const { undo } = await restore(context, id);
  expect([contents(), world.containers.length, find(BOX).isRunning]).toEqual([["old", "old"], 1, true]);
  await restore(context, undo);
  expect(contents()).toEqual(["new", "new"]);
});

test("a sidecar that has outlived its box is stopped before a restore overwrites the volumes", async () => {
  world.containers.push({ id: newId(), name: SIDECAR, labels: {}, isRunning: true });
  find(BOX).isRunning = false;
  const seen = [];
  world.before = (name) => name === "write-volumes" && seen.push(find(SIDECAR).isRunning);
  await restore(context, id);
  expect(seen).toEqual([false]);
});

test("repeating `restore latest` does not undo it", async () => {
  await restore(context, "latest");
  await restore(context, "latest");
  expect(contents()).toEqual(["old", "old"]);
  // For a copy or an export, it is still the newest.
  expect(findSnapshot(ownSnapshots(context), "latest").reason).toBe("restore");
});

test("a container that the engine cannot start is made again from itself, and its snapshot counts as good", async () => {
  const { id } = Object.assign(find(BOX), { isRunning: false });
  await replaceContainer({ ...context, stuckContainer: () => id });
  expect([contents(), find(id), ownSnapshots(context).at(-1).good]).toEqual([["new", "new"], undefined, true]);
});

test("a half-restored box is held even if the restore's record is damaged, until a restore or the owner's start", async () => {
  const loseRecord = async () => {
    world.before = failAt("write-volumes");
    await expect(restore(startWarden(), id)).rejects.toThrow();
    world.before = () => {};
    writeFileSync(RECOVERY_STATE, "");
    expect(findUnfinishedRestore(startWarden())?.message).toContain("its record was lost");
  };
  await loseRecord();
  await restore(startWarden(), id);
  expect([findUnfinishedRestore(startWarden()), contents()]).toEqual([undefined, ["old", "old"]]);
  await loseRecord();
  expect([findUnfinishedRestore(startWarden(), true), findUnfinishedRestore(startWarden())]).toEqual([
    undefined,
    undefined,
  ]);
});

test("wherever the warden dies in a restore, the next one leaves the box all as it was or all restored", async () => {
  const outcomes = new Set();
  for (let fatal = 0, hasDied = true; hasDied; fatal++) {
    const { context, id } = await changedBox();
    let calls = 0;
    const death = new Promise((resolve) => {
      world.before = () => calls++ >= fatal && new Promise(() => resolve(true));
    });
    hasDied = await Promise.race([death, restore(context, id).then(() => false)]);

    world.before = () => {};
    const next = startWarden();
    await cleanUpAfterCrash(next, []);
    await finishPending(next);
    outcomes.add(`${contents()} in ${world.containers.length} container`);
    if (world.volumes === "old") expect(world.saved[ownSnapshots(next).at(-1).volumes]).toBe("new");
  }
  expect([...outcomes]).toEqual(["new,new in 1 container", "old,old in 1 container"]);
});

test.each(["save-volumes", "save-layer", "create", "send-layer", "unpack"])(
  "a restore that fails at %s changes nothing, and the box runs again",
  async (step) => {
    world.before = failAt(step);
    await expect(restore(context, id)).rejects.toThrow("The disk is full.");
    expect([contents(), world.containers.length, find(BOX).isRunning]).toEqual([["new", "new"], 1, true]);
  },
);

test("a restore that fails while it overwrites keeps the box stopped and unsaved, until the owner goes back", async () => {
  world.before = failAt("write-volumes");
  await expect(restore(context, id)).rejects.toThrow("A restore is not finished");
  world.before = () => {};
  const next = startWarden();
  expect([find(BOX).isRunning, next.alerts.causes()]).toEqual([false, ["restore-unfinished"]]);
  await expect(takeSnapshot(next)).rejects.toThrow("A restore is not finished");

  await restore(next, next.state().pending.undo);
  expect([contents(), find(BOX).isRunning, next.alerts.causes()]).toEqual([["new", "new"], true, []]);
});

test("a failed snapshot leaves the box unpaused and the owner alerted, until one succeeds", async () => {
  world.before = failAt("read-volumes");
  await expect(takeSnapshot(context)).rejects.toThrow("The disk is full.");
  expect([find(BOX).isPaused, context.alerts.causes()]).toEqual([false, ["snapshot-failed"]]);
  world.before = () => {};
  await takeSnapshot(context);
  expect([ownSnapshots(context).length, context.alerts.causes()]).toEqual([2, []]);
});

test("a snapshot is refused if the box ran meanwhile", async () => {
  world.before = (name) => name === "read-volumes" && Object.assign(find(BOX), { isPaused: false });
  await expect(takeSnapshot(context)).rejects.toThrow("The box ran while it was being saved.");
  expect(ownSnapshots(context)).toHaveLength(1);
});

test("a pause that lasts too long is ended, and so is its snapshot", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const limitMs = installed.walls.backups.max_pause_seconds * 1000;
  world.before = (name) => name === "read-volumes" && new Promise(() => vi.advanceTimersByTime(limitMs));
  await expect(takeSnapshot(context)).rejects.toThrow("within a pause of");
  expect([find(BOX).isPaused, ownSnapshots(context).length]).toEqual([false, 1]);
});

const undoSession = (fields) => carryOut(context, { type: "undo", subject: { id: "s1" }, isDamaged: false, ...fields });

test("an undo pauses the box from its save to its end, and no failure or dead warden leaves it paused", async () => {
  const seen = [];
  world.before = (name) => ["mirror", "undo"].includes(name) && seen.push(`${name} ${find(BOX).isPaused}`);
  await undoSession();
  expect(seen).toEqual(["mirror true", "undo true", "mirror false"]);
  for (const step of ["mirror", "undo"]) {
    world.before = failAt(step);
    await expect(undoSession()).rejects.toThrow("The disk is full.");
    expect([find(BOX).isPaused, context.alerts.causes()]).toEqual([false, step === "undo" ? ["undo-unfinished"] : []]);
  }
  await new Promise((died) => {
    world.before = (name) => name === "undo" && new Promise(() => died());
    void undoSession();
  });
  await cleanUpAfterCrash(startWarden(), []);
  expect(find(BOX).isPaused).toBe(false);
});

test("a snapshot that ends with the engine raises no alert, and does not put off the next one", async () => {
  const before = context.state().snapshot;
  world.before = () => {
    world.hasStopped = true;
    throw new Error("connect ECONNREFUSED");
  };
  await expect(takeSnapshot(context)).rejects.toThrow("ECONNREFUSED");
  expect([context.alerts.causes(), context.state().snapshot]).toEqual([[], before]);
});

test("an undo that fails again names the way back to before the first try", async () => {
  world.before = failAt("undo");
  await expect(undoSession({ unfinished: "undo-000001" })).rejects.toMatchObject({
    next: expect.stringContaining("To go back instead, run `walledbox undo undo-000001`."),
  });
});

test("a wrecked box gets the system of its last good snapshot, and keeps its data", async () => {
  find(BOX).files = "wrecked";
  expect((await takeSnapshot(context)).good).toBe(false);
  expect(await repairSystem(context)).toBe(true);
  expect(contents()).toEqual(["new", "old"]);
});

test("a removed container is made again from the last snapshot, and an outdated one from itself", async () => {
  expect(await findReasonToReplace(context)).toBeUndefined();
  find(BOX).labels = { ...find(BOX).labels, "walledbox.shape": "an earlier one" };
  await replaceContainer(context);
  expect([contents(), await findReasonToReplace(context)]).toEqual([["new", "new"], undefined]);

  [world.containers, world.volumes] = [[], "newer"];
  await replaceContainer(context);
  expect([contents(), await findReasonToReplace(context)]).toEqual([["newer", "new"], undefined]);
});
