// One box through a change of the machine's networks, security updates, waived caps and an upgrade.
import { appendFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { PROGRAMS_VOLUME } from "../../src/box/names.ts";
import { PATHS } from "../../src/box/paths.ts";
import { packFiles } from "../../src/engine/archive.ts";
import { withLock } from "../../src/lib/lock.ts";
import { CHECKOUT } from "../layout.ts";
import { engine, reported } from "../support/backups.ts";
import { boxNamed, type LabBox, startBox } from "../support/box.ts";
import { lab, scratchFolder } from "../support/lab.ts";
import { docker, run, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const DAY_MS = 86_400_000;
const NEW_ADDRESS = "203.0.113.241";
/** No other test has this image, so its updates reach no other test. */
const IMAGE = imageFor(["lab-hello"]);
const source = (name) => `deb [trusted=yes] http://web.test/${name} ./`;
const DOCKERFILE = `FROM ${imageFor([])}
RUN rm -f /etc/apt/sources.list.d/* && echo '${source("apt")}' >/etc/apt/sources.list && apt-get update && \
  apt-get install -y lab-hello && echo '${source("apt-updates")}' >>/etc/apt/sources.list`;

let box: LabBox;
const second = boxNamed();

/** Has a command believe that it starts at `ms`. */
function at(ms: number) {
  const file = join(scratchFolder(), "clock.cjs");
  writeFileSync(file, `const now = Date.now, ahead = ${ms} - now(); Date.now = () => now() + ahead;`);
  return { env: { NODE_OPTIONS: `--require ${file}` } };
}

const version = (part) =>
  succeeds(docker(["exec", box.container(part), "dpkg-query", "--show", "lab-hello"])).then(
    (line) => line.split("\t")[1],
  );
const versions = () => Promise.all(["box", "gate", "warden"].map(version));
const rule = async () => (await reported(box, "why", NEW_ADDRESS)).rule;
const onPrograms = (script) =>
  succeeds(
    docker(["run", "--rm", "--network=none", "-v", `${PROGRAMS_VOLUME}:/p`, "-w", "/p", IMAGE, "sh", "-ec", script]),
  );

beforeAll(async () => {
  const context = await packFiles([{ path: "Dockerfile", content: DOCKERFILE }]);
  const quiet = { onOutput() {}, signal: new AbortController().signal };
  await engine.images.build({ reference: IMAGE, context, args: {}, onHostNetwork: false, withoutCache: true }, quiet);
  box = await startBox({ settings: { packages: ["lab-hello"] }, walls: { limits: { waive: ["processes"] } } });
  // The warden looks once a minute, so the machine gets its new address some tests ahead of the one that needs it.
  expect(await rule()).toBe("treat-as-public");
  await succeeds(docker(["network", "create", "--subnet=203.0.113.240/29", `--gateway=${NEW_ADDRESS}`, box.name]));
});
afterAll(async () => {
  await second.cli(["destroy", "--yes"]);
  await box?.destroy();
  if (box) await docker(["network", "rm", box.name]);
  const tags = await succeeds(docker(["images", "--format={{.Repository}}:{{.Tag}}", `${IMAGE}*`]));
  await docker(["rmi", ...tags.split("\n")]);
});

test("cp refuses a file that is over its limit before it writes anything", async () => {
  await succeeds(
    box.sh("mkdir /tmp/out; echo small >/tmp/out/a; truncate -s 3M /tmp/out/b; truncate -s 1T /tmp/holes"),
  );
  const to = join(scratchFolder(), "copy");
  const refusal = (text) => ({ code: 1, stderr: expect.stringMatching(text) });
  expect(await box.cli(["cp", ":/tmp/holes", to])).toMatchObject(refusal(/holds 1 TiB[\s\S]*Nothing was copied/));
  expect(await box.cli(["cp", ":/tmp/out", to, "--max-size", "2MiB"])).toMatchObject(refusal(/limit of 2 MiB/));
  expect(existsSync(to)).toBe(false);
  await succeeds(box.cli(["cp", ":/tmp/out", to, "--max-size", "4MiB"]));
  expect(existsSync(join(to, "b"))).toBe(true);
});

test("a snapshot refuses a huge sparse file outside the volumes, and its advice works", async () => {
  await succeeds(box.wreck("truncate -s 1T /opt/holes"));
  expect(await box.cli(["snapshot"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/The longest is \/opt\/holes[\s\S]*storage free PATH --no-snapshot/),
  });
  // The rebuild below takes a snapshot.
  await succeeds(box.cli(["storage", "free", "/opt/holes", "--no-snapshot", "--yes"]));
});

test("a gate on a bridge refuses an address that the machine got while the box ran", async () => {
  await waitFor("the gate to know the address", async () => (await rule()) === "own-address", 240_000);
});

test("status says that the image is old, until rebuild has updated the box, the gate and the warden", async () => {
  expect(await versions()).toEqual(["1.0", "1.0", "1.0"]);
  expect(await succeeds(box.cli(["status"]))).not.toMatch(/^Image/m);
  const before = Date.now();
  expect(await succeeds(box.cli(["status"], at(before + 30 * DAY_MS)))).toMatch(
    /^Image +30 days old; `walledbox rebuild/m,
  );

  expect(await reported(box, "rebuild")).toMatchObject({ updated: true, updateFailures: [], packages: [] });
  expect(await versions()).toEqual(["2.0", "2.0", "2.0"]);
  const { image, state } = await reported(box, "status");
  expect(state).toBe("running");
  expect(Date.parse(image.updated)).toBeGreaterThan(before);
  expect(await succeeds(box.cli(["status"], at(before + 29 * DAY_MS)))).not.toMatch(/^Image/m);
});

test("a new box does not start on an image that is old, and updates do not pile up", async () => {
  const look = async () => JSON.parse(await succeeds(docker(["image", "inspect", IMAGE])))[0];
  const old = await look();
  mkdirSync(second.folder, { recursive: true });
  writeFileSync(join(second.folder, "box.toml"), 'packages = ["lab-hello"]');
  await succeeds(second.cli(["start"], at(Date.now() + 31 * DAY_MS)));

  const fresh = await look();
  expect(fresh.Id).not.toBe(old.Id);
  expect((await engine.box(second.name).state()).imageId).toBe(fresh.Id);
  expect(fresh.RootFS.Layers).toHaveLength(old.RootFS.Layers.length);
  // The first box's snapshots lie on it.
  expect(await engine.images.list("walledbox")).toContain(old.Id);
  await succeeds(second.cli(["stop"]));
});

test("a box with a waiver takes new walls, a new waiver lifts its cap, and the caps come back", async () => {
  const caps = async () => (await engine.box(box.name).state()).caps;
  await succeeds(box.sh("echo kept >/opt/layer"));
  await box.installWalls({ limits: { cpus: 1, memory: "1 GiB", processes: 500 } });
  expect(await caps()).toEqual({ cpus: 1, memoryBytes: 1024 ** 3, processes: 0 });

  await box.installWalls({ limits: { waive: ["cpus", "memory", "processes"] } });
  expect(await caps()).toEqual({ cpus: 0, memoryBytes: 0, processes: 0 });
  expect(await succeeds(box.sh("cat /opt/layer"))).toBe("kept");
  expect(await succeeds(box.cli(["status"]))).toContain("no CPU cap, no memory cap, no process cap");

  // The warden reads them back from the kernel, or this fails.
  await box.installWalls({ limits: { waive: [] } });
  expect(await caps()).toEqual({ cpus: 1, memoryBytes: 1024 ** 3, processes: 500 });
});

test("upgrade prints a line for each box, and prunes only the programs that nothing uses", async () => {
  const next = scratchFolder();
  for (const part of ["dist", "image", "plugin", "package.json"])
    cpSync(join(CHECKOUT, part), join(next, part), { recursive: true });
  appendFileSync(join(next, "dist/main.js"), `// the version after ${box.name}\n`);
  const inUse = () => succeeds(box.sh(`basename $(readlink ${PATHS.program})`));
  const programs = async () => (await onPrograms("ls")).split("\n");
  const first = await inUse();
  const age = "touch -d '2 hours ago' *";
  await onPrograms(`for name in claude-open claude-unused; do mkdir -p $name; cp /usr/bin/sleep $name; done; ${age}`);
  await succeeds(docker(["exec", "--detach", box.container(), `${PATHS.programs}/claude-open/sleep`, "infinity"]));

  const { code, stdout, stderr } = await run("node", [join(next, "dist/main.js"), "upgrade", "--boxes-only"]);
  expect({ code, stderr: stderr.replace(/^Still working.*\n/gm, "") }).toEqual({ code: 0, stderr: "" });
  const linesAbout = ({ name }) => stdout.split("\n").filter((line) => line.includes(name));
  expect(linesAbout(box)).toEqual([`The box "${box.name}" uses it now.`]);
  expect(linesAbout(second)).toEqual([`The box "${second.name}" will use it when it next starts.`]);
  const later = await inUse();
  // Only the stopped box has the first one.
  expect(await programs()).toEqual(expect.arrayContaining([first, later, "claude-open"]));
  expect(await programs()).not.toContain("claude-unused");

  const upgrade = () => walledbox(["upgrade", "--boxes-only", "--json"]);
  // A start on another machine holds no lock here, and has only just added its program.
  await onPrograms(`${age}; mkdir claude-new`);
  const whileStarting = await withLock(join(lab.home, "locks"), "box another", upgrade);
  expect(whileStarting.stderr).toContain("No old program was removed. Another walledbox command");
  expect(JSON.parse(await succeeds(upgrade()))).toMatchObject({ boxes: [box.name], pruned: [later] });
  expect(await programs()).not.toContain(later);
  await onPrograms("rmdir claude-new");
  expect(await succeeds(box.sh("walledbox --help"))).toContain("why");
});
