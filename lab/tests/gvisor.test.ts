// What is particular to a box under gVisor. The platform suite covers the rest of such a box's life.
import { readFileSync, writeFileSync } from "node:fs";
import { parse, stringify } from "smol-toml";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { askBox } from "../../src/box/control/ask-box.ts";
import { readInstalled } from "../../src/box/control/installed.ts";
import { requireRuntime } from "../../src/box/control/runtime-trial.ts";
import { bash } from "../support/agent.ts";
import { engine, reported, watched } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { docker, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const WITHIN_MS = 180_000;

const box = boxNamed();
const sh = (line) => succeeds(box.sh(`set -e\n${line}`));
const isGvisor = async () => (await box.sh("dmesg")).stdout.includes("Starting gVisor");
const countOf = (program) => sh(`pgrep --count --full '^${program}$' || true`);
const state = () => engine.box(box.name).state();

/** Applies the box's walls with these keys changed. One that is undefined is removed. */
function apply(changes, ...flags) {
  const walls = { ...parse(readFileSync(box.wallsFile, "utf8")), ...changes };
  writeFileSync(box.wallsFile, stringify(walls));
  return box.cli(["apply", ...flags], { timeoutMs: 590_000 });
}

async function installedWith(runtime) {
  const installed = await readInstalled(engine, box.name);
  return { ...installed, walls: { ...installed.walls, runtime } };
}

beforeAll(() => startBox({ name: box.name, walls: { limits: { memory: "1 GiB" } } }));
afterAll(() => box.destroy());

test.each([
  ["runsc-own-network", /--network=host/],
  ["runsc-no-network", /cannot run a box: it has a network stack of its own[^;]*$/],
  ["runsc-no-sockets", /cannot run a box: it cannot connect to a Unix socket[^;]*$/],
  ["runsc-overlay", /cannot run a box: it keeps the files outside the volumes to itself[^;]*$/],
  ["runsc-volume-overlay", /it keeps what is written to a volume to itself/],
  ["runsc-cached", /cannot run a box: it caches the volumes[^;]*$/],
  ["runsc-directfs", /cannot run a box: it lets the box write to read-only volumes[^;]*$/],
  ["runsc-impostor", /cannot run a box: it is not gVisor[^;]*$/],
])("%s is refused for its own fault, and the trial leaves nothing", async (runtime, cause) => {
  const { message, next } = await requireRuntime(engine, await installedWith(runtime)).catch((error) => error);
  expect(`${message} ${next}`).toMatch(cause);
  const left = [...(await engine.box(box.name).volumes()), ...(await engine.box(box.name).containers())];
  expect(JSON.stringify(left)).not.toContain("trial");
});

test("apply refuses a runtime that is missing or cannot work, and the box runs on undisturbed", async () => {
  const before = await state();
  onTestFinished(() => succeeds(apply({ runtime: "runsc", containers: {} })));
  expect((await apply({ runtime: "kata" }, "--yes")).stderr).toContain('This engine has no runtime "kata"');
  expect((await apply({ runtime: "runsc-overlay" }, "--yes")).stderr).toContain("each stop would lose them");
  const withSidecar = await apply({ runtime: "runsc", containers: { enabled: true } }, "--yes");
  expect(withSidecar.stderr).toContain("would run outside the runtime");
  expect(await state()).toEqual(before);
});

test("what a timed-out command or an ended session started is ended too", async () => {
  const command = ["sh", "-c", "setsid sleep 7001 & sleep 7001"];
  const asking = askBox(engine.box(box.name), { command }, 15_000);
  await waitFor("it to begin", async () => (await countOf("sleep 7001")) === "2");
  await asking;
  await waitFor("it to end", async () => (await countOf("sleep 7001")) === "0", WITHIN_MS);

  const detach = "(env -i setsid sh -c 'touch /srv/began; exec sleep 7002' >/dev/null 2>&1 &)";
  const steps = [bash(`${detach}; until [ -e /srv/began ]; do sleep 0.1; done`), { text: "Left it." }];
  await hosts.model.play({ match: "leave a process", steps });
  await succeeds(box.cli(["run", "leave a process", "--once"], { timeoutMs: 590_000 }));
  await sh("test -e /srv/began");
  await waitFor("it to end", async () => (await countOf("sleep 7002")) === "0", WITHIN_MS);
});

test("storage counts a file that is deleted and still open", async () => {
  await sh("exec 3>/srv/held; head -c 64M /dev/zero >&3; rm /srv/held; setsid sleep 7003 >/dev/null 2>&1 &");
  onTestFinished(() => sh("kill $(pgrep --full '^sleep 7003$')"));
  const isCounted = async () => (await reported(box, "storage")).deletedOpenBytes >= 64 * 1024 ** 2;
  await waitFor("it to be counted", isCounted, WITHIN_MS);
});

test("a snapshot holds a volume and the system at one instant", async () => {
  // It writes through a mapping too, which a kernel of the box's own might keep in its memory.
  const count = `import itertools, mmap, os
files = [os.open(path, os.O_RDWR | os.O_CREAT) for path in ("/srv/count", "/opt/count")]
for file in files: os.ftruncate(file, 12)
mapped = mmap.mmap(files[1], 12)
for number in itertools.count(): os.pwrite(files[0], b"%12d" % number, 0); mapped[:] = b"%12d" % number; os.utime(files[1])`;
  await sh(`setsid python3 -c '${count}' >/dev/null 2>&1 & until grep -qs 00 /opt/count; do sleep 0.1; done`);
  const { stdout, stderr } = await watched(box, ["snapshot", "--json"]).result;
  expect(stderr).not.toContain("from an export");
  await reported(box, "restore", JSON.parse(stdout).id, "--yes");
  const [volume, system] = (await sh("cat /srv/count /opt/count")).split(/\s+/).map(Number);
  expect(system).toBeGreaterThan(0);
  expect([0, 1]).toContain(volume - system);
});

test("past the memory cap the whole box ends, and the warden starts it again", async () => {
  const before = await state();
  expect((await box.wreck(`python3 -c 'b"x" * (2 << 30)'`)).code).not.toBe(0);
  await waitFor("a new start", async () => (await state()).startedAt !== before.startedAt, WITHIN_MS);
  await waitFor("the web", () => sh("curl -fsS web.test"), WITHIN_MS);
});

test("removing the runtime counts as loosening, and the box keeps its files in both directions", async () => {
  await sh("echo kept >/opt/kept");
  const asked = await apply({ runtime: undefined });
  expect([asked.code === 0, await isGvisor()]).toEqual([false, true]);
  expect(`${asked.stdout}${asked.stderr}`).toMatch(/LOOSER.*The runtime/i);
  await succeeds(apply({}, "--yes"));
  expect([await isGvisor(), await sh("cat /opt/kept")]).toEqual([false, "kept"]);
});

test("a container without the runtime is seen as drift, and is never started", async () => {
  await succeeds(box.cli(["stop"]));
  const old = await state();
  await succeeds(apply({ runtime: "runsc" }, "--yes"));
  expect((await box.cli(["check", "--quick"])).stdout).toMatch(/FAILED +the box has its runtime: its runtime is runc/);
  const since = `--since=${Math.floor(Date.now() / 1000)}`;
  await succeeds(box.cli(["start"], { timeoutMs: 590_000 }));
  const events = ["events", since, "--until=0s", "--filter=event=start", "--format={{.Actor.ID}}"];
  const started = await succeeds(docker(events));
  expect([started.includes((await state()).id), started.includes(old.id)]).toEqual([true, false]);
  expect([await isGvisor(), await sh("cat /opt/kept")]).toEqual([true, "kept"]);
  await succeeds(box.cli(["check", "--quick"]));
});

test("the warden does not start a box under a runtime that cannot work", async () => {
  const other = boxNamed();
  const starting = startBox({ name: other.name, walls: { runtime: "runsc-overlay" } });
  await expect(starting).rejects.toThrow("each stop would lose them");
});
