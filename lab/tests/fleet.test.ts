// Three engines: a second Docker as the current one, the lab's own behind ssh, and one that stops answering.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { LABELS, makeLabels, PERMIT_VOLUME, partName } from "../../src/box/names.ts";
import { connectEngine, type Engine } from "../../src/engine/client.ts";
import { ensureRemotePermit } from "../../src/kill/control/remote-permit.ts";
import { shareDownloads } from "../setup/images.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { startDashboardApi } from "../support/dashboard-api.ts";
import { lab, sampleRepository, scratchFolder } from "../support/lab.ts";
import { begin, CLI, DOCKER, docker, run, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const [FAR, DEAD] = ["ssh://far.test", "ssh://dead.test"];
const folder = scratchFolder();
const [calls, hangs] = [join(folder, "calls"), join(folder, "hangs")];
const repository = sampleRepository();
let nearHost: string;
let near: Engine;
let far: LabBox;
let stopNear: (() => Promise<unknown>) | undefined;
/** Of a machine that has started no box. */
let env: Record<string, string>;

const cli = (...args: string[]) => walledbox(args, { env });
const json = async (...args: string[]) => JSON.parse(await succeeds(cli(...args, "--json")));
const sshCalls = () => (existsSync(calls) ? readFileSync(calls, "utf8") : "");
const isFarRunning = async () =>
  (await succeeds(docker(["ps", "-q", `--filter=label=${LABELS.box}=${far.name}`]))) !== "";

const grantFarPermit = async () =>
  ensureRemotePermit(await connectEngine({ host: lab.variables.DOCKER_HOST }), imageFor([]));

/** A box that has only a volume is a stopped one, and needs no image. */
async function makeStoppedBox(name: string) {
  await near.volumes.create(partName(name, "workspace"), makeLabels("workspace", name));
  return () => near.volumes.remove(partName(name, "workspace"));
}

function newHome(): string {
  const home = join(scratchFolder(), "home");
  shareDownloads(home);
  cpSync(join(lab.home, "defaults"), join(home, "defaults"), { recursive: true });
  return home;
}

/** It has a network and a /run of its own. */
async function startSecondEngine(): Promise<string> {
  const setUp = "mount -t tmpfs none /run && ip link set lo up && echo ready && exec sleep 900";
  const machine = begin("unshare", ["--net", "--mount", "sh", "-c", setUp], { timeoutMs: 900_000 });
  await waitFor("the machine", () => machine.output.stdout.includes("ready"));
  const home = scratchFolder();
  const there = (...args: string[]) =>
    run("nsenter", ["--target", String(machine.child.pid), "--net", "--mount", CLI, "engine", ...args], {
      env: { DOCKER_HOST: "", DOCKER_CONFIG: home, WALLEDBOX_HOME: home },
    });
  stopNear = () => there("stop").then(() => machine.child.kill());
  const { host } = JSON.parse(await succeeds(there("start", "--yes", "--json")));
  return host.replace("unix://", `unix:///proc/${machine.child.pid}/root`);
}

beforeAll(async () => {
  nearHost = await startSecondEngine();
  near = await connectEngine({ host: nearHost });
  // While it hangs, it reads and never answers, as a machine does that has gone to sleep.
  const ssh = `#!/bin/sh
echo "$*" >>${calls}
case "$*" in
  *far.test*) exec ${DOCKER} --host ${lab.variables.DOCKER_HOST} system dial-stdio ;;
  *dead.test*) [ ! -e ${hangs} ] || exec cat 3>&1 >/dev/null; exec ${DOCKER} --host ${nearHost} system dial-stdio ;;
esac
exit 255
`;
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin", "ssh"), ssh, { mode: 0o755 });
  const PATH = `${join(folder, "bin")}:${process.env.PATH}`;
  env = { WALLEDBOX_HOME: newHome(), DOCKER_HOST: "", DOCKER_CONFIG: join(folder, "docker"), PATH };
  await succeeds(docker(["context", "create", "near", `--docker=host=${nearHost}`], { env }));
  await succeeds(docker(["context", "use", "near"], { env }));
  // A warden that is started over ssh needs the engine's usual socket, which the lab's engine does not have.
  far = await startBox({ repo: repository });
  await grantFarPermit();

  const removeLost = await makeStoppedBox("lost");
  await succeeds(cli("engine", "add", DEAD));
  await removeLost();
  writeFileSync(hangs, "");
  await makeStoppedBox("near");
}, 400_000);

afterAll(async () => {
  await stopNear?.();
  await far?.destroy();
  await docker(["volume", "rm", PERMIT_VOLUME]);
});

test("another machine learns of an engine in one step, and then finds its box by name or by folder", async () => {
  expect(await cli("engine", "add", "ssh://wrong.test")).toMatchObject({ code: 1 });
  expect(await json("engine", "add", FAR)).toEqual({ host: FAR, boxes: [far.name] });
  expect((await json("engine", "list")).engines.map(({ host }) => host)).toEqual([nearHost, DEAD, FAR]);

  rmSync(calls);
  expect(await succeeds(cli("exec", "--box", far.name, "--", "cat", "README.md"))).toBe("# Sample");
  const status = await succeeds(walledbox(["status", "--json"], { env, cwd: repository }));
  expect(JSON.parse(status)).toMatchObject({ name: far.name, state: "running" });
  expect(sshCalls()).not.toContain("dead.test");
});

test("a command for a box on the current engine asks no other", async () => {
  rmSync(calls);
  expect((await cli("exec", "--box", "near", "--", "true")).stderr).toContain('The box "near" is stopped');
  expect(sshCalls()).toBe("");
});

test("DOCKER_HOST and DOCKER_CONTEXT keep a command from the box of that name on another engine", async () => {
  for (const pinned of [{ DOCKER_HOST: nearHost }, { DOCKER_CONTEXT: "near" }]) {
    const result = await walledbox(["stop", "--box", far.name], { env: { ...env, ...pinned } });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`no box named "${far.name}"`) });
  }
  expect(await isFarRunning()).toBe(true);
});

test("a box that was never seen from here is searched for, past an engine that hangs", async () => {
  const home = newHome();
  cpSync(join(env.WALLEDBOX_HOME, "known-engines"), join(home, "known-engines"), { recursive: true });
  const found = walledbox(["exec", "--box", far.name, "--", "echo", "found"], {
    env: { ...env, WALLEDBOX_HOME: home },
  });
  expect(await succeeds(found)).toBe("found");
});

test("list shows the engines that answer while one hangs, and that one's boxes as unknown", async () => {
  const listing = begin(CLI, ["list"], { env });
  const early = await waitFor("both engines", () => {
    const { stdout } = listing.output;
    return stdout.includes(far.name) && stdout.includes("  near") && stdout;
  });
  expect(early).not.toContain(DEAD);
  const [{ code, stdout }, listed, reported] = await Promise.all([
    listing.result,
    json("list"),
    json("report", "--all"),
  ]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/lost +unknown/);
  expect(listed).toMatchObject({
    killed: false,
    boxes: [
      { name: "near", state: "stopped", source: "", engine: nearHost },
      { name: "lost", state: "unknown", tasks: null, engine: DEAD },
      { name: far.name, state: "running", source: repository, tasks: { queued: 0 }, engine: FAR },
    ],
    engines: [{ state: "up" }, { host: DEAD, state: "unknown" }, { host: FAR, state: "up", problem: null }],
  });
  expect(reported.boxes.slice(1)).toMatchObject([
    { name: "lost", report: null, unread: { state: "unknown" } },
    { name: far.name, report: { queued: [], costUsd: 0 }, unread: null },
  ]);
});

test("a box on the engine that hangs is not said to be missing, and start makes no second one", async () => {
  const results = await Promise.all([cli("status", "--box", "lost"), cli("start", "--box", "lost")]);
  for (const result of results) expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(DEAD) });
  expect(await near.box("lost").volumes()).toEqual([]);
});

test("the current engine's box goes first, and WALLEDBOX_ENGINE chooses another of that name", async () => {
  onTestFinished(await makeStoppedBox(far.name));
  const args = ["exec", "--box", far.name, "--", "true"];
  const { stderr } = await cli(...args);
  expect(stderr).toContain("is stopped");
  expect(stderr).toContain(`was also seen on ${FAR}`);
  expect(await walledbox(args, { env: { ...env, WALLEDBOX_ENGINE: FAR } })).toMatchObject({ code: 0, stderr: "" });
});

test("upgrade names the boxes that it leaves on other engines", async () => {
  expect((await json("upgrade", "--boxes-only")).skipped).toEqual([
    { name: "lost", engine: DEAD },
    { name: far.name, engine: FAR },
  ]);
  expect(await succeeds(cli("upgrade", "--boxes-only"))).toContain(`"${far.name}" on ${FAR} was not upgraded`);
});

test("the dashboard reads and steers a box behind ssh while an engine hangs", async () => {
  const dashboard = await startDashboardApi(undefined, env);
  onTestFinished(dashboard.close);
  const heard = await dashboard.listen();
  const shown = (name: string) => heard.overview?.boxes.find((box) => box.name === name);
  await waitFor("the far box", () => shown(far.name)?.canAct);
  expect(shown(far.name)).toMatchObject({ engine: FAR, workState: "idle" });
  expect(shown("lost")).toMatchObject({ engine: DEAD, workState: "unknown", canAct: false });
  await dashboard.act("pause", { box: far.name });
  await waitFor("the pause", () => shown(far.name)?.isPaused);
  await waitFor("the notice", () => heard.overview?.problem?.cause.includes(DEAD));
  expect(shown(far.name)?.workState).toBe("paused");
});

test("kill stops the boxes that it can reach at once, and is confirmed only without the engine that hangs", async () => {
  const killing = begin(CLI, ["kill"], { env });
  await waitFor("the far engine", () => killing.output.stdout.includes(`Stopped at ${FAR}: ${far.name}.`));
  expect(killing.child.exitCode).toBeNull();
  expect(await isFarRunning()).toBe(false);
  expect(await killing.result).toMatchObject({ code: 1, stderr: expect.stringContaining(`engine forget ${DEAD}`) });
  const third = { env: { ...env, WALLEDBOX_HOME: newHome() } };
  await succeeds(walledbox(["engine", "add", FAR], third));
  const starting = await walledbox(["start", "--box", far.name], third);
  expect(starting).toMatchObject({ code: 1, stderr: expect.stringContaining("kill switch is on") });

  expect(await succeeds(cli("engine", "forget", DEAD))).toContain("lost");
  expect(await json("kill")).toMatchObject({ killed: true, complete: true });
  expect(await json("release")).toEqual({ killed: false, wasKilled: true });
  await grantFarPermit();
});
