// A sample of every-interruption-*.test.ts, and what else can be left half done.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { askBox } from "../../src/box/control/ask-box.ts";
import { DESTROYING_ROLE, makeLabels } from "../../src/box/names.ts";
import { socketOf } from "../engines/machine.ts";
import { engine, PATIENCE_MS, reported, settles, watched } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { startDashboardApi } from "../support/dashboard-api.ts";
import { adviceIn, cutAtEach } from "../support/interruptions.ts";
import { lab } from "../support/lab.ts";
import * as commands from "../support/long-commands.ts";
import { succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed();
const sh = (line) => succeeds(box.sh(line));
const countOf = (program) => sh(`pgrep --count --full '^${program}$' || true`);

beforeAll(() => commands.startSharedBox(box));
afterAll(() => box.cli(["destroy", "--yes"]));

test("a command in the box that times out is ended, with all that it started", async () => {
  const giveUp = new AbortController();
  const command = ["sh", "-c", "setsid sleep 7001 & env -i sleep 7001 & sleep 7001"];
  const running = engine.box(box.name).exec({ command }, { signal: giveUp.signal });
  await sh("setsid sleep 7002 >/dev/null 2>&1 &");
  await waitFor("it to begin", async () => (await countOf("sleep 7001")) === "3");
  giveUp.abort();
  await expect(running).rejects.toThrow("did not finish");
  await waitFor("it to end", async () => (await countOf("sleep 7001")) === "0");

  expect(await askBox(engine.box(box.name), { command: ["sleep", "7001"] }, 1000)).toBeUndefined();
  await waitFor("it to end", async () => (await countOf("sleep 7001")) === "0");
  expect(await countOf("sleep 7002")).toBe("1");
});

test("Ctrl-C ends a project's command, and the advice runs it again", async () => {
  writeFileSync(
    join(box.folder, "box.toml"),
    '[project]\non_create = ["test -e /srv/go || sleep 7003; touch /srv/ran"]',
  );
  const apply = watched(box, ["apply"]);
  await waitFor("it to begin", async () => (await countOf("sleep 7003")) === "1", PATIENCE_MS);
  apply.child.kill("SIGINT");
  const { code, stderr } = await apply.result;
  expect([code, stderr]).toEqual([130, expect.stringMatching(/^aborted +Run the project's commands/m)]);
  await waitFor("it to end", async () => (await countOf("sleep 7003")) === "0");
  await sh("test ! -e /srv/ran && touch /srv/go");
  await succeeds(box.cli(adviceIn(stderr)));
  await sh("test -e /srv/ran");
});

test("an install that an engine restart cuts short is checked and reported by its repeat", async () => {
  expect(await cutAtEach(commands.installing(box), "an engine restart", ["running  Start the gate"])).toEqual([]);
});

test("after Ctrl-C a restore goes on and is shown, and `restore latest` joins it and does not undo it", async () => {
  const dashboard = await startDashboardApi(PATIENCE_MS);
  onTestFinished(dashboard.close);
  const scenario = commands.restoring(box);
  const args = await scenario.arrange();
  const first = watched(box, args);
  await first.reaches("Saving the system");
  // A paused job holds the restore where it is, however fast the machine.
  // All are paused, since one of them may have done its work already.
  const jobs = await waitFor("a job to pause", async () => {
    const running = (await engine.box(box.name).containers())
      .filter(({ names, status }) => status === "running" && names.some((name) => name.includes(".backup-")))
      .map(({ id }) => engine.container(id));
    const pauses = await Promise.allSettled(running.map((job) => job.pause()));
    return pauses.some(({ status }) => status === "fulfilled") && running;
  });
  first.child.kill("SIGINT");
  expect(await first.result).toMatchObject({ code: 130, stderr: expect.stringContaining("The restore goes on") });

  expect(await succeeds(box.cli(["status"]))).toMatch(/^State +restoring$/m);
  expect((await reported(box, "list")).boxes).toContainEqual(
    expect.objectContaining({ name: box.name, state: "restoring" }),
  );
  await waitFor("the dashboard to say so", async () =>
    (await dashboard.view("overview", {})).boxes.some(({ name, state }) => name === box.name && state === "restoring"),
  );
  expect((await box.sh("true")).stderr).toContain("not running yet (restoring)");

  const second = watched(box, args);
  await second.reaches("Joining");
  await Promise.all(jobs.map((job) => job.unpause()));
  await scenario.check(await second.result);
  const reasons = (await reported(box, "snapshots")).snapshots.map(({ reason }) => reason);
  expect(reasons.filter((reason) => reason === "restore")).toHaveLength(1);
});

test("containers that the engine refuses to start, after it went down in their start, are made again", async () => {
  await sh("echo kept >/opt/word");
  await succeeds(box.cli(["stop"]));
  const parts = ["box", "gate", "door"];
  const ids = () => Promise.all(parts.map(async (part) => (await engine.box(box.name).part(part).state())?.id));
  const before = await ids();
  // What containerd keeps of a task, under the container's id.
  const tasks = join(dirname(socketOf(lab.machine)), "containerd/daemon/io.containerd.runtime.v2.task");
  const namespace = readdirSync(tasks).find((name) => /^walledbox-[0-9a-f]+$/.test(name));
  for (const id of before) {
    mkdirSync(join(tasks, namespace, id));
    onTestFinished(() => rmSync(join(tasks, namespace, id), { recursive: true, force: true }));
  }
  await reported(box, "start");
  await settles(box);
  expect((await ids()).filter((id) => before.includes(id))).toEqual([]);
  expect(await sh("curl -fsSo /dev/null https://web.test/ && cat /opt/word")).toBe("kept");
});

test("a box that is partly destroyed says so, and can only be destroyed", async () => {
  await succeeds(box.cli(["stop"]));
  await engine.volumes.create(box.container(DESTROYING_ROLE), makeLabels(DESTROYING_ROLE, box.name));
  expect((await reported(box, "status")).state).toBe("partly destroyed");
  const { code, stderr } = await box.cli(["start"]);
  expect(code).toBe(1);
  await succeeds(box.cli(adviceIn(stderr)));
  expect(await engine.box(box.name).volumes()).toEqual([]);
});

test("a first start that an engine restart cuts short is finished by its advice", async () => {
  expect(await cutAtEach(commands.starting(box), "an engine restart", ["running  Create the volumes"])).toEqual([]);
});
