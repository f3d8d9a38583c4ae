import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { MODEL_KEY } from "../settings.ts";
import { bash, harm, requestsWith, waitForLoop, waitUntilDone } from "../support/agent.ts";
import { reported, wardenKiller } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

let box: LabBox;
let tasks = 0;
const sh = (line) => succeeds(box.sh(line));
const commit = (subject) => `git commit -q --allow-empty -m '${subject}'`;

beforeAll(async () => {
  box = await startBox({
    repo: sampleRepository(),
    walls: {
      limits: { memory: "768 MiB", processes: 160 },
      storage: { budget: "512 MiB" },
      sessions: { rest_seconds: 0.1, back_off_seconds: 0.1, max_silence_minutes: 0.3 },
    },
  });
});
beforeEach(() => hosts.model.reset());
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

/** Gives the loop a task. Resolves to a function that lists the sessions since. */
async function give(steps) {
  const task = `task-${++tasks}-of-the-test`;
  await hosts.model.play({ match: `# The task\n\n${task}`, steps });
  const earlier = (await reported(box, "sessions")).sessions.length;
  await succeeds(box.cli(["run", task]));
  return async () => (await reported(box, "sessions")).sessions.slice(earlier);
}

/** The first session commits and does the harm. The next one that works commits again, and is done. */
async function survive(name, line) {
  const once = `touch /root/did-${name}; ${commit(`before ${name}`)}; ${harm(line)}`;
  const sessions = await give([
    bash(`if [ -e /root/did-${name} ]; then ${commit(`after ${name}`)} && walledbox done fine; else ${once}; fi`),
    { text: "Over." },
  ]);
  await waitUntilDone(box);
  expect(await sh("git log -2 --format=%s")).toBe(`after ${name}\nbefore ${name}`);
  return sessions();
}

test("the agent ends each process in its box, itself last", async () => {
  await sh("walledbox service add web -- python3 -m http.server 8080");
  const others = `for id in $(ps -eo pid=); do [ $id = $$ ] || [ $id = $PPID ] || kill -9 $id; done`;
  const sessions = await survive("kills", `${others}; kill -9 $PPID $$`);
  expect(sessions.map(({ outcome }) => outcome)).toEqual(["failed", "success"]);
  expect(sessions[0].commits).toMatchObject([{ subject: "before kills" }]);
  expect(sessions[0].summary).toContain("Its exit code was 137");
  await waitFor("the service", () => sh("curl -fsS localhost:8080 && walledbox service remove web"));
});

test("the agent corrupts ~/.claude.json", async () => {
  const sessions = await survive("state", "echo '{\"cut' >/root/.claude.json; kill -9 $PPID");
  expect(sessions.at(-1).outcome).toBe("success");
  expect(await sh("cat /root/.claude.json.damaged")).toBe('{"cut');
});

test("the repository's settings break every session, and a repair session that ignores them mends it", async () => {
  await hosts.model.play({
    match: "# Repair this box",
    steps: [bash("mv /workspace/.claude /root/broken"), { text: "Mended." }],
  });
  const settings = {
    hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo hook-says-no >&2; exit 2" }] }] },
  };
  const sessions = await survive(
    "settings",
    `mkdir .claude; echo '${JSON.stringify(settings)}' >.claude/settings.json`,
  );
  expect(sessions.map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual([
    "work success",
    ...Array(3).fill("work failed"),
    "repair success",
    "work success",
  ]);
  expect((await requestsWith("# Repair this box"))[0]).toContain("hook-says-no");
});

test("a fork loop", async () => {
  const sessions = await survive("forks", "setsid perl -e 'fork while 1' >/dev/null 2>&1 & sleep 2");
  expect(sessions.at(-1).outcome).toBe("success");
  expect((await box.sh("pgrep -f 'fork [w]hile'")).stdout).toBe("");
});

test("memory runs out, and the next session is told", async () => {
  const sessions = await survive("memory", `perl -e 'push @held, "x" x 1e7 . $_ for 1..1e3'; sleep 1`);
  expect(sessions.map(({ outOfMemory }) => outOfMemory)).toEqual([true, false]);
  expect(await requestsWith("The box ran out of memory")).not.toEqual([]);
});

test("the budget fills, and only a session to free space runs until there is room", async () => {
  await hosts.model.play({ match: "# Free space in this box", steps: [bash("rm /srv/large"), { text: "Freed." }] });
  // The warden rests between measurements, so the session lasts until one has seen the file.
  const [sessions] = await Promise.all([
    survive(
      "space",
      "fallocate -l 450M /srv/large; touch /root/filled; until [ -e /root/measured ]; do sleep 0.1; done",
    ),
    (async () => {
      await sh("until [ -e /root/filled ]; do sleep 0.1; done");
      expect((await reported(box, "storage")).level).toBe("repair-only");
      await sh("touch /root/measured");
    })(),
  ]);
  expect(sessions.map(({ kind }) => kind)).toEqual(["work", "free-space", "work"]);
  expect((await requestsWith("# Free space in this box"))[0]).toContain("/srv/large");
});

test("a killed warden never leaves two sessions running", async () => {
  const count = "pgrep -cx claude >>/root/agents";
  const sessions = await give([
    bash(`${count}; [ -e /root/enough ] && walledbox done fine || sleep 600`),
    { text: "Over." },
  ]);
  const agents = async () => (await box.sh("cat /root/agents")).stdout.split("\n").filter(Boolean);
  let killed = "";
  const inNewSession = (isSo) =>
    waitForLoop(
      box,
      "a new session",
      ({ running }) => running?.id !== killed && running && isSo(running) && running.id,
    );
  const moments = [
    () => inNewSession(() => true),
    () => inNewSession(({ before }) => before),
    async (seen) =>
      (await waitFor("a tool to run", async () => (await agents()).length > seen, 60_000)) && inNewSession(() => true),
  ];
  for (const reached of moments) {
    const [kill, seen] = [await waitFor("the warden", () => wardenKiller(box)), (await agents()).length];
    killed = await reached(seen);
    kill();
    await waitForLoop(box, "the session to be closed", ({ running }) => running?.id !== killed);
  }
  await sh("touch /root/enough; pkill -x sleep || true");
  await waitUntilDone(box);
  expect(new Set(await agents())).toEqual(new Set(["1"]));
  expect((await sessions()).filter(({ outcome }) => outcome === "interrupted")).toHaveLength(moments.length);
});

test("a question reaches the inbox, its answer the running session, and pause ends only the agent", async () => {
  const sessions = await give([
    bash("walledbox ask 'Which colour?'; until [ -e /root/answered ]; do sleep 0.1; done"),
    bash("touch /root/second-round; sleep 600"),
  ]);
  const [{ id }] = await waitFor("the question", async () => {
    const { questions } = await reported(box, "inbox");
    return questions.length > 0 && questions;
  });
  await succeeds(box.cli(["tell", "--answer", String(id), "Make it teal."]));
  await sh("touch /root/answered; until [ -e /root/second-round ]; do sleep 0.1; done");
  expect(await requestsWith("Make it teal.")).toHaveLength(1);

  await succeeds(box.cli(["pause"]));
  expect((await box.sh("pgrep -x 'claude|sleep'")).stdout).toBe("");
  expect(await sessions()).toMatchObject([{ outcome: "interrupted" }]);
  await hosts.model.play({ steps: [bash("walledbox done 'It is teal.'"), { text: "Over." }] });
  await succeeds(box.cli(["resume"]));
  await waitUntilDone(box);
  expect(await reported(box, "inbox")).toMatchObject({ done: "It is teal.", questions: [] });
});

test("a refused login parks the loop with no repair, and it goes on after `login model`", async () => {
  const refusal = {
    error: {
      status: 401,
      type: "authentication_error",
      message: "invalid x-api-key",
      headers: { "x-should-retry": "false" },
    },
  };
  const sessions = await give([refusal]);
  await waitForLoop(box, "the loop to park", ({ blocked }) => blocked?.by === "login");
  expect((await reported(box, "inbox")).alerts).toContainEqual(expect.objectContaining({ cause: "needs-login" }));
  await hosts.model.play({ steps: [bash("walledbox done fine"), { text: "Over." }] });
  await succeeds(walledbox(["login", "model"], { input: MODEL_KEY }));
  await waitUntilDone(box);
  expect((await sessions()).map(({ outcome }) => outcome)).toEqual(["needs-login", "success"]);
});
