// The warden or a job is killed at each stage of a snapshot and of a restore.
import { afterAll, beforeAll, expect, test } from "vitest";
import { isPaused, killJob, reported, settles, slowSnapshots, wardenKiller, watched } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { docker, succeeds } from "../support/run.ts";

const box = boxNamed();
const write = (word) => succeeds(box.sh(`mkdir -p /data && echo ${word} | tee /srv/word /data/word`));
/** What a volume and the layer say. */
const words = () => succeeds(box.sh("echo $(cat /srv/word /data/word)"));
let [first, speedUp] = [];

beforeAll(async () => {
  await startBox({ name: box.name });
  // Enough files that each stage lasts a moment.
  await succeeds(box.sh("mkdir /srv/many && cd /srv/many && seq 4000 | xargs touch"));
  await write("old");
  first = await reported(box, "snapshot");
  await write("new");
  speedUp = await slowSnapshots(box, { keepsChanging: true });
});
afterAll(() => box.cli(["destroy", "--yes"]));

async function killWardenAt(stage, args) {
  const kill = await wardenKiller(box);
  const command = watched(box, args);
  await command.reaches(stage);
  if (stage === "Pausing the box") await expect.poll(() => isPaused(box), { interval: 5, timeout: 60_000 }).toBe(true);
  kill();
  expect((await command.result).code).toBe(1);
  await settles(box);
  expect(await isPaused(box)).toBe(false);
}

test.each(["Saving the volumes", "Pausing the box", "Saving the system"])(
  "a warden killed at a snapshot's stage %j leaves the box running, and no half of a snapshot",
  async (stage) => {
    await killWardenAt(stage, ["snapshot"]);
    expect((await reported(box, "snapshots")).snapshots).toEqual([first]);
  },
);

test("a job killed while the box is paused fails the snapshot and frees the box", async () => {
  const snapshot = watched(box, ["snapshot"]);
  await snapshot.reaches("Pausing the box");
  await killJob(box, "save-volumes");
  expect((await snapshot.result).code).toBe(1);
  expect(await isPaused(box)).toBe(false);
  await speedUp();
});

test("without the layer's folder it is exported, paused if that fails twice, and a command meanwhile waits", async () => {
  const snapshot = watched(box, ["snapshot"]);
  await killJob(box, "compare-layer");
  await killJob(box, "save-layer");
  await snapshot.reaches("trying again");
  await killJob(box, "save-layer");
  await snapshot.reaches("trying again...\nPausing the box");
  expect(await words()).toBe("new new");
  expect((await snapshot.result).code).toBe(0);
  expect((await reported(box, "status")).alerts).toEqual([]);
});

test.each(["Stopping the box", "Making a new container"])(
  "a warden killed at a restore's stage %j leaves the old state",
  async (stage) => {
    await killWardenAt(stage, ["restore", first.id]);
    expect(await words()).toBe("new new");
  },
);

test("a restore whose job is killed keeps the box stopped, and one that loses its warden is finished by the next", async () => {
  const restore = watched(box, ["restore", first.id]);
  await killJob(box, "restore-volumes");
  const { code, stderr } = await restore.result;
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Finish it with \`walledbox restore ${first.id}\``)]);
  expect((await reported(box, "status")).parts.box).toMatch(/exited|created/);
  const undo = /go back with `walledbox restore (\S+)`/.exec(stderr)?.[1];

  await killWardenAt("Restoring the volumes", ["restore", first.id]);
  expect(await words()).toBe("old old");

  await killWardenAt("Switching to the new container", ["restore", undo]);
  expect(await words()).toBe("new new");
});

test("after all that, the store is unlocked and whole, and nothing is left over", async () => {
  await reported(box, "snapshots", "verify");
  expect(await succeeds(box.sh("ls /walledbox/snapshots/repository/locks"))).toBe("");
  const copy = (path) => `walledbox snapshots copy ${first.id} ${path}/word /tmp${path} >&2; cat /tmp${path}`;
  expect(await succeeds(box.sh(`${copy("/srv")}; ${copy("/data")}`))).toBe("old\nold");
  const names = await succeeds(
    docker(["ps", "--all", "--format={{.Names}}", `--filter=label=walledbox.box=${box.name}`]),
  );
  expect(names).not.toMatch(/backup|box-next/);
  expect((await reported(box, "status")).alerts).toEqual([]);
});

test("a box whose container was removed gets its layer back from the last snapshot", async () => {
  const last = (await reported(box, "snapshots")).snapshots.at(-1);
  const layerThen = await succeeds(
    box.sh(`walledbox snapshots copy ${last.id} /data/word /tmp/last >&2; cat /tmp/last`),
  );
  await write("newest");
  await succeeds(box.cli(["stop"]));
  await succeeds(docker(["rm", box.container()]));
  await reported(box, "start");
  expect(await words()).toBe(`newest ${layerThen}`);
});
