// The released program makes the boxes, and today's takes them over. The release needs a lab on Docker 20.10.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { SAMPLE } from "../hosts/github/sample.ts";
import { installReleased, released } from "../released/install.ts";
import { lostFields } from "../released/lost-fields.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { boxNamed } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";
import { avoidMidnight, waitFor } from "../support/wait.ts";

// The first run also builds the released program and its image.
vi.setConfig({ testTimeout: 600_000, hookTimeout: 1_800_000 });

const [box, stopped, imported] = [boxNamed(), boxNamed(), boxNamed()];
const archive = join(scratchFolder(), "box.tar");

/** Runs a line on a box with one of the two programs, and gives its JSON. */
const reporter =
  (program) =>
  async (line, { name } = box) =>
    JSON.parse(await succeeds(program(["--box", name, ...line.split(" "), "--json"], { timeoutMs: 590_000 })));
const [old, current] = [reporter(released), reporter(walledbox)];
/** Through the engine, so that neither program is involved. */
const sh = (line, { container } = box) =>
  succeeds(docker(["exec", "--workdir=/workspace", container(), "bash", "-ec", line]));

const OWNER_READS = [
  "status",
  "list",
  "engine",
  "inbox",
  "sessions",
  "sessions last",
  "logs -n 1000",
  "net --all",
  "net --by-host",
  "net --draft-allowlist",
  "why web.test",
  "why nas.test",
  "storage",
  "proposals",
  "proposals 1",
  "snapshots",
  "mirror",
  "stack",
  "plugins",
  "harness",
  "harness stats",
  "memory",
  "memory show about-me",
  "memory export",
];
const BOX_READS = ["status", "why web.test", "service", "snapshots", "memory", "memory show about-me"];
const STOPPED_READS = ["status", "sessions", "logs", "inbox", "proposals"];
/** What these print is history or settings, so the values must be the same as well. */
const UNCHANGING = ["sessions", "sessions last", "memory", "memory show about-me", "stack", "plugins"];

/** The exit code and the JSON of each line. Not all succeed: `why` exits 1 for a refusal. */
async function readAll(lines, run) {
  const read = {};
  for (const line of lines) {
    const { code, stdout, stderr } = await run([...line.split(" "), "--json"]);
    expect(stdout, `${line}: ${stderr}`).not.toBe("");
    read[line] = { code, json: JSON.parse(stdout) };
  }
  return read;
}
const readAsOwner = (program, { name }, lines) => readAll(lines, (args) => program(["--box", name, ...args]));
const readAsAgent = () => readAll(BOX_READS, (args) => docker(["exec", box.container(), "walledbox", ...args]));

function expectSameFields(before, after) {
  const codes = (read) => Object.entries(read).map(([line, { code }]) => [line, code]);
  expect(codes(after)).toEqual(codes(before));
  expect(lostFields(before, after)).toEqual([]);
}

async function expectBoxReadsWhole() {
  const now = await readAsOwner(walledbox, box, OWNER_READS);
  expectSameFields(before.owner, now);
  for (const line of UNCHANGING) expect(now[line], line).toMatchObject(before.owner[line]);
  const { status, inbox, proposals } = before.owner;
  const { state, source, limits, wallsFile, logins } = status.json;
  expect(now.status.json).toMatchObject({ state, source, limits, wallsFile, logins });
  expect(now.inbox.json.questions).toMatchObject(inbox.json.questions);
  expect(now.proposals.json.proposals).toMatchObject(
    proposals.json.proposals.map(({ id, time, reason, state, looser }) => ({ id, time, reason, state, looser })),
  );
  const including = (entries) => expect.arrayContaining(entries.map((entry) => expect.objectContaining(entry)));
  expect(now["logs -n 1000"].json.entries).toEqual(including(before.owner["logs -n 1000"].json.entries));
  expect(now.snapshots.json.snapshots).toEqual(including(before.owner.snapshots.json.snapshots));
  expect(now["net --all"].json).toEqual(including(before.owner["net --all"].json));
}

const WORK = `
  echo saved | tee note.txt /srv/data >/opt/data; git add note.txt; git commit -qm 'Made under the release'
  walledbox memory add about-me 'The owner likes teal.'
  walledbox service add web --cwd /srv -- python3 -m http.server 80
  curl -fsS web.test; curl -fsS nas.test
  { echo '# looser'; sed 's/^processes = .*/processes = 5000/' /walledbox/walls.toml; } >/tmp/more.toml
  walledbox propose /tmp/more.toml --reason 'The build needs more processes.'`;

/** The box's files, history, memory and service are as the first session left them. */
async function expectWorkIn(each) {
  expect(await sh("cat note.txt /srv/data /opt/data", each)).toBe("saved\nsaved\nsaved");
  expect(await sh("git log --format=%s", each)).toContain("Made under the release");
  expect(await sh("walledbox memory show about-me", each)).toContain("The owner likes teal.");
  expect(await waitFor("the service", () => sh("curl -fsS localhost/data", each), 60_000)).toBe("saved");
}

const isDone = (report) => async () => {
  const { loop } = await report("status");
  return loop.state === "done";
};

/** What the released program printed. */
const before = {};

beforeAll(async () => {
  await installReleased();
  await avoidMidnight(15);
  await hosts.model.reset();
  await hosts.model.play({ match: "first-task", steps: [bash(WORK), { text: "Saved." }] });
  const asking = bash("walledbox ask 'Which colour?'; walledbox done 'Asked.'");
  await hosts.model.play({ match: "second-task", steps: [asking, { text: "Asked." }] });

  before.start = await old(`start --repo https://github.com/${SAMPLE.repository}`);
  await succeeds(released(["--box", box.name, "run", "first-task", "--once"]));
  await old("run second-task");
  await waitFor("the task to be done", isDone(old), 150_000);
  before.sync = await old("mirror sync");
  before.snapshot = await old("snapshot");
  await old(`snapshots export ${archive}`);

  await old(`start --repo ${sampleRepository()}`, stopped);
  await old("memory add about-me Stopped.", stopped);
  const unfinished = bash("touch /srv/begun; until [ -e /srv/go ]; do sleep 0.2; done; walledbox done 'Carried on.'");
  await hosts.model.play({ match: "unfinished-task", steps: [unfinished, { text: "Carried on." }] });
  await old("run unfinished-task", stopped);
  await waitFor("the task to be under way", () => sh("ls /srv/begun", stopped), 150_000);
  before.stop = await old("stop", stopped);

  before.stopped = await readAsOwner(released, stopped, STOPPED_READS);
  before.agent = await readAsAgent();
  before.doctor = await old("doctor");
  before.owner = await readAsOwner(released, box, OWNER_READS);
  // The gate holds these in memory, so any restart forgets them until the next session.
  before.answers = before.owner.status.json.logins.answers;
  delete before.owner.status.json.logins.answers;
});

afterAll(async () => {
  await hosts.model.reset();
  for (const each of [box, stopped, imported]) await each.cli(["destroy", "--yes"]);
});

test("the released box has sessions, a question, a proposal, spending and a snapshot to lose", async () => {
  const { sessions, inbox, proposals, status, snapshots } = before.owner;
  expect(sessions.json.sessions).toMatchObject([{ commits: [expect.anything()] }, { task: "second-task" }]);
  expect(inbox.json.questions).toMatchObject([{ text: "Which colour?" }]);
  expect(proposals.json.proposals).toMatchObject([{ state: "open", looser: true }]);
  expect(status.json.logins.spend.usd).toBeGreaterThan(0);
  expect(JSON.stringify(snapshots.json)).toContain(before.snapshot.id);
  await expectWorkIn(box);
});

test("today's program reads a box whose warden and gate are still the release's", async () => {
  await expectBoxReadsWhole();
  expect(lostFields(before.sync, await current("mirror sync"))).toEqual([]);
  expect((await box.cli(["push"])).stderr).toContain("Run `walledbox upgrade`");
  expect((await box.cli(["diff"])).stderr).toContain("Run `walledbox upgrade`");
  expect((await box.cli(["undo"])).stderr).toContain("Run `walledbox upgrade`");
  const { checks } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
  expect(checks.filter(({ ok }) => !ok)).toMatchObject([{ name: "box's programs" }]);
});

test("it reads and starts a box that the release stopped in mid-task, which carries on with that task", async () => {
  expectSameFields(before.stopped, await readAsOwner(walledbox, stopped, STOPPED_READS));
  expect(lostFields(before.start, await current("start", stopped))).toEqual([]);
  expect(await sh("walledbox memory show about-me; curl -fsS web.test", stopped)).toMatch(/Stopped\..*Hello from/s);

  await sh("touch /srv/go", stopped);
  const listed = async () => (await current("task list --all", stopped)).tasks;
  await waitFor("the task to be done", async () => (await listed())[0]?.state === "review", 150_000);
  const task = { id: "t1", title: "unfinished-task", source: { type: "run" }, summary: "Carried on.", sessionCount: 2 };
  expect(await listed()).toMatchObject([task]);
  const { loop, logins } = await current("status", stopped);
  expect(loop.state).toBe("done");
  expect((await listed())[0].costUsd).toBeCloseTo(logins.spend.usd, 6);
  expect(lostFields(before.stop, await current("stop", stopped))).toEqual([]);
});

test("start upgrades the running box, which still reads whole from outside and inside", async () => {
  const wardenId = () => succeeds(docker(["inspect", "--format={{.Id}}", box.container("warden")]));
  const [warden, walls] = [await wardenId(), readFileSync(box.wallsFile, "utf8")];
  await current("start");
  expect(await wardenId()).not.toBe(warden);
  expect(readFileSync(box.wallsFile, "utf8")).toBe(walls);
  await expectWorkIn(box);
  await expectBoxReadsWhole();
  expectSameFields(before.agent, await readAsAgent());
  expect(lostFields(before.doctor, await current("doctor"))).toEqual([]);
});

test("the old question takes an answer, and a new session runs on the old logins", async () => {
  const painting = bash("walledbox done 'Painted.'");
  await hosts.model.play({ match: "Make-it-teal", steps: [painting, { text: "Painted." }] });
  await current(`tell --answer ${before.owner.inbox.json.questions[0].id} Make-it-teal`);
  const hasEnded = async () => (await current("sessions")).sessions[2]?.endedAt;
  await waitFor("a third session to end", hasEnded, 150_000);
  expect(await requestsWith("Make-it-teal")).not.toEqual([]);
  expect((await current("inbox")).questions).toEqual([]);
  const { spend, answers } = (await current("status")).logins;
  expect(spend.usd).toBeGreaterThan(before.owner.status.json.logins.spend.usd);
  expect(lostFields(before.answers, answers)).toEqual([]);
  expect(await sh("git ls-remote origin")).toContain("refs/heads/main");
});

test("the old proposal can be installed", async () => {
  await current("install 1 --yes");
  expect((await current("status")).limits.processes).toBe(5000);
});

test("the old snapshot is restored", async () => {
  await sh("echo changed | tee note.txt /srv/data >/opt/data");
  await current(`restore ${before.snapshot.id} --yes`);
  await expectWorkIn(box);
});

test("the old archive becomes a new box", async () => {
  await current(`start --from ${archive}`, imported);
  await expectWorkIn(imported);
});
