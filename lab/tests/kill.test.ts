import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { LABELS, PERMIT_VOLUME } from "../../src/box/names.ts";
import { connectEngine } from "../../src/engine/client.ts";
import { ensureRemotePermit } from "../../src/kill/control/remote-permit.ts";
import { stopEngine } from "../setup/engine.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { lab, scratchFolder } from "../support/lab.ts";
import { CLI, docker, restart, run, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const WITHIN_MS = 90_000;
const KILLED = { code: 1, stderr: expect.stringContaining("The kill switch is on") };
let box: LabBox;
let other: LabBox;

beforeAll(async () => {
  const walls = { limits: { memory: "512 MiB", processes: 128 } };
  [box, other] = await Promise.all([startBox(), startBox({ walls })]);
  await succeeds(box.sh("walledbox service add web --cwd /srv -- python3 -m http.server 80"));
});
afterAll(async () => {
  if ((await docker(["version"])).code !== 0) await restart("engine");
  await succeeds(walledbox(["release"]));
  await Promise.all([box.destroy(), other.destroy()]);
});

const running = (label: string = LABELS.format) =>
  succeeds(docker(["ps", "--format={{.Names}}", `--filter=label=${label}`]));
const startedAt = (...containers: string[]) =>
  succeeds(docker(["inspect", "--format={{.State.StartedAt}}", ...containers]));
const works = () =>
  waitFor("the box's service and network", () => succeeds(box.sh("curl -fsS localhost http://web.test/")), WITHIN_MS);
async function releaseAndStart(): Promise<void> {
  await succeeds(walledbox(["release"]));
  await succeeds(box.cli(["start"]));
}

test("an engine restart brings back a permitted box with its service, and not one that the owner stopped", async () => {
  await succeeds(other.cli(["stop"]));
  const before = await startedAt(box.container());
  await restart("engine");
  await works();
  expect(await startedAt(box.container())).not.toBe(before);
  expect(await running(`${LABELS.box}=${other.name}`)).toBe("");
});

test("kill ends every box, with a fork loop, a dead warden, a broken config and no way to write a file", async () => {
  await succeeds(other.cli(["start"]));
  await succeeds(docker(["kill", other.container("warden")]));
  await succeeds(other.wreck("perl -e 'fork, select undef, undef, undef, 0.2 while 1' >/dev/null 2>&1 &"));
  const walls = readFileSync(box.wallsFile);
  writeFileSync(box.wallsFile, "[limits");
  const killed = await run("sh", ["-c", 'ulimit -f 0; exec "$0" kill --json', CLI]);
  writeFileSync(box.wallsFile, walls);

  expect(await running()).toBe("");
  expect(killed.code).toBe(0);
  expect(JSON.parse(killed.stdout)).toMatchObject({
    killed: true,
    complete: true,
    engines: [{ state: "ended", boxes: expect.arrayContaining([box.name, other.name]) }],
  });
});

test("until release, no command starts a box, and each says why", async () => {
  const commands = [["start"], ["exec", "true"], ["run", "anything"], ["demo"], ["storage", "free", "-y"]];
  for (const command of commands) expect(await box.cli(command), command[0]).toMatchObject(KILLED);
  expect(await succeeds(box.cli(["list"]))).toContain("The kill switch is on");
  expect(await succeeds(box.cli(["status"]))).toMatch(/Kill switch +on/);
  expect(await running()).toBe("");

  expect(JSON.parse(await succeeds(walledbox(["release", "--json"])))).toEqual({ killed: false, wasKilled: true });
  expect(await running()).toBe("");
});

test("a kill while the engine is down holds when it returns", async () => {
  await releaseAndStart();
  const parts = [box.container(), box.container("gate")];
  const [partsBefore, wardenBefore] = [await startedAt(...parts), await startedAt(box.container("warden"))];
  await stopEngine(lab.machine);
  const killed = await walledbox(["kill", "--json"]);
  expect(await box.cli(["status"])).toMatchObject(KILLED);
  await restart("engine");

  expect(JSON.parse(killed.stdout)).toMatchObject({ killed: true, complete: true, engines: [{ state: "down" }] });
  // The engine did start the warden, so only the missing permit stood in the way.
  await waitFor(
    "the warden's start",
    async () => (await startedAt(box.container("warden"))) !== wardenBefore,
    WITHIN_MS,
  );
  await waitFor("the warden's end", async () => (await running()) === "", WITHIN_MS);
  expect(await startedAt(...parts)).toBe(partsBefore);
});

test("a kill that cannot find the engine is loud, and the warden ends its box all the same", async () => {
  await releaseAndStart();
  // A home that shares the permit, and knows of no engine.
  const home = scratchFolder();
  await succeeds(run("ln", ["-s", join(lab.home, "permit"), home]));
  const env = { WALLEDBOX_HOME: home, DOCKER_HOST: "", DOCKER_CONTEXT: "gone", DOCKER_CONFIG: home };
  expect(await walledbox(["kill"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("NOT CONFIRMED"),
  });
  await waitFor("the box's end", async () => (await running()) === "", WITHIN_MS);
});

test("the desktop launcher works with none of the shell's variables, and says so", async () => {
  await releaseAndStart();
  const desktop = join(scratchFolder(), "My Desktop");
  mkdirSync(desktop);
  const { shortcut } = JSON.parse(
    await succeeds(walledbox(["kill", "--install-shortcut", "--desktop", desktop, "--json"])),
  );
  expect(await running()).toContain(box.container());

  const line = /^Exec=(.*)$/m.exec(readFileSync(shortcut, "utf8"))?.[1] ?? "";
  expect(await succeeds(run("env", ["-i", "/bin/sh", "-c", line]))).toContain("IT WORKED");
  expect(await running()).toBe("");
});

test("a remote engine keeps its own permit, and one that cannot be reached is a loud failure", async () => {
  // `ssh` here is a script that leads to the lab's own engine.
  const [folder, home] = [scratchFolder(), scratchFolder()];
  const cut = join(folder, "cut");
  const ssh = `#!/bin/sh\n[ ! -e ${cut} ] || { echo "no route" >&2; exit 255; }\nexec /usr/bin/docker --host ${lab.variables.DOCKER_HOST} system dial-stdio\n`;
  writeFileSync(join(folder, "ssh"), ssh, { mode: 0o755 });
  const env = { WALLEDBOX_HOME: home, DOCKER_HOST: "ssh://engine.test", PATH: `${folder}:${process.env.PATH}` };
  const remote = (...args: string[]) => walledbox(args, { env });
  const engine = await connectEngine({ host: lab.variables.DOCKER_HOST });
  const grant = () => ensureRemotePermit(engine, imageFor([]));
  onTestFinished(async () => void (await docker(["volume", "rm", PERMIT_VOLUME])));
  await grant();
  await releaseAndStart();

  await succeeds(remote("kill"));
  expect(await running()).toBe("");
  await expect(grant()).rejects.toThrow("The kill switch is on");
  await succeeds(remote("release"));
  await grant();

  writeFileSync(cut, "");
  expect(await remote("kill")).toMatchObject({ code: 1, stderr: expect.stringContaining("MAY STILL BE RUNNING") });
  expect(existsSync(join(home, "permit", "run"))).toBe(false);
});
