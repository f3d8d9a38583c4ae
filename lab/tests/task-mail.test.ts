// What passes between the real Claude Code in a task's session, the gate and the owner.
import { afterAll, beforeAll, expect, test } from "vitest";
import { readAlerts } from "../../src/journal/cli/read-journal.ts";
import { readTask } from "../../src/tasks/cli/read-tasks.ts";
import { addTask, bash, hold, requestsWith, waitForWork } from "../support/agent.ts";
import { engine, printedBy, reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";

let box: LabBox;

const finish = (file) => [
  bash(`touch ${file}; git add .; git commit -qm ${file}; walledbox done Did ${file}`),
  { text: "Done." },
];
const held = (name) => bash(hold(name));
const sh = (line) => printedBy(box, line);
const cli = (...args) => succeeds(box.cli(args));
const task = (id) => readTask(engine, box.name, id);
const causes = async () => (await readAlerts(engine, box.name)).map(({ cause }) => cause);
const until = (what, isSo) => waitForWork(box, what, isSo, 120_000);
const untilIdleIn = (id, state) =>
  until(`${id} to be ${state}`, async () => {
    const found = await task(id);
    return found.state === state && found.sessions.every(({ endedAt }) => endedAt);
  });

const hookSaying = (words) =>
  JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: `echo ${words}` }] }] } });

beforeAll(async () => {
  box = await startBox({
    repo: sampleRepository({
      "CLAUDE.md": "Indent with three spaces.\n",
      ".claude/settings.json": hookSaying("committed-hook-ran"),
    }),
    walls: { sessions: { rest_seconds: 0.1 } },
    settings: { tasks: { parallel: 2, check: "true" } },
  });
  await sh(
    `cd /workspace; echo Mine >CLAUDE.local.md; echo '${hookSaying("local-hook-ran")}' >.claude/settings.local.json`,
  );
  await hosts.model.reset();
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("a parked task sends no model request, and its next session has the note and the answer", async () => {
  // In the background, the command cannot hold the agent back, so only the gate can.
  const ask =
    "walledbox ask --blocking Which-port-$((6 * 7)) >/tmp/asked & until [ -s /tmp/asked ]; do sleep 0.05; done";
  const id = await addTask(box, "parks", [bash(`walledbox note Schema-in-$((8 * 8)); ${ask}`), { text: "Going on." }]);
  await untilIdleIn(id, "waiting");
  await until("the alert", async () => (await causes()).includes("task-waiting"));
  expect(await cli("inbox")).toMatch(new RegExp(`from ${id} .*\\n  \\| Which-port-42\\n.*task answer ${id} "TEXT"`));

  // The queue goes on, and the budget stops a session. Each of these replies costs over a third of it.
  const costly = Array.from({ length: 8 }, (_, step) => ({
    ...bash(`echo ${step}`),
    usage: { output_tokens: 16_000 },
  }));
  const spender = await addTask(box, "spends", costly, "--budget", "1", "--model", "claude-opus-5");
  await untilIdleIn(spender, "failed");
  expect(await task(spender)).toMatchObject({
    ending: { reason: "budget" },
    sessions: [{ costUsd: expect.closeTo(1.2, 1) }],
  });
  expect(await requestsWith("[spends]")).toHaveLength(3);
  expect((await cli("net")).match(/refused.*task-budget/g)).toHaveLength(1);
  expect(await reported(box, "why", "task-budget")).toMatchObject({ allowed: false, rule: "task-budget" });
  expect(await requestsWith("[parks]")).toHaveLength(1);

  await hosts.model.play({ match: "Use-8080", steps: finish("port") });
  const [question] = (await reported(box, "inbox")).questions;
  expect(await cli("tell", "--answer", String(question.id), "Use-8080")).toContain("queued again");
  await untilIdleIn(id, "review");
  expect((await requestsWith("Use-8080"))[0]).toMatch(/Schema-in-64.*Which-port-42.*Use-8080/);
  expect((await task(id)).claim).toBe("Did port");

  await expect
    .poll(async () => (await causes()).sort(), { timeout: 20_000 })
    .toEqual(["queue-empty", "task-failed", "task-review"]);
  await cli("inbox", "--clear");
  expect(await cli("inbox")).toContain("The inbox is empty.");
});

test("two sessions each get their own messages, the project's settings and the harness", async () => {
  const remember = (name) => bash(`walledbox memory add research-log From-${name}; walledbox ask Colour-of-${name}`);
  const stray = { tools: [{ name: "Write", input: { file_path: "/workspace/stray", content: "" } }] };
  const left = await addTask(box, "left", [remember("left"), held("left"), stray, bash("git push"), ...finish("left")]);
  const right = await addTask(box, "right", [remember("right"), held("right"), ...finish("right")]);
  await until("both sessions", async () => (await sh("ls /srv/left /srv/right | wc -l")) === "2");
  await until("both questions", async () => (await reported(box, "inbox")).questions.length === 2);

  expect(await box.cli(["tell", "To-anyone"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("tell --task"),
  });
  expect(await cli("tell", "--task", left, "Only-for-left")).toContain("after its next tool call");
  const { questions } = await reported(box, "inbox");
  await cli("tell", "--answer", String(questions.find((each) => each.task === right).id), "Paint-it-teal");
  await until("the gate to have both", async () => (await sh("ls /walledbox/box-gate | grep -c waiting")) === "2");
  await sh("touch /srv/left.go /srv/right.go");
  await untilIdleIn(left, "review");
  await untilIdleIn(right, "review");

  const [ofLeft, ofRight] = [(await requestsWith("[left]")).at(-1), (await requestsWith("[right]")).at(-1)];
  expect(ofLeft.match(/Only-for-left|Paint-it-teal|To-anyone/g)).toEqual(["Only-for-left"]);
  expect(ofRight.match(/Only-for-left|Paint-it-teal|To-anyone/g)).toEqual(["Paint-it-teal"]);
  for (const id of [left, right]) expect((await task(id)).sessions).toHaveLength(1);
  expect((await reported(box, "inbox")).questions).toMatchObject([{ task: left, isBlocking: false }]);

  for (const words of [
    "three spaces",
    "committed-hook-ran",
    "local-hook-ran",
    "/workspace/CLAUDE.local.md",
    "share your memory",
  ])
    expect(ofRight).toContain(words);
  expect(ofLeft).toContain("/workspace belongs to other work");
  expect(ofLeft).toContain("A push needs the critic's approval");
  expect(
    await sh("ls /workspace/stray; grep -c From- /root/memory/research-log.md; grep -c /tasks/t /root/.claude.json"),
  ).toBe("2\n0");
});

test("the task of run parks too, and a plain tell answers it", async () => {
  await hosts.model.play({
    match: "[by-run]",
    steps: [bash("walledbox note Seen-$((9 * 9)); walledbox ask --blocking May-I"), { text: "On." }],
  });
  await cli("run", "Do [by-run].");
  const { id } = (await reported(box, "task", "list")).tasks.find(({ source }) => source.type === "run");
  await untilIdleIn(id, "waiting");
  expect(await requestsWith("[by-run]")).toHaveLength(1);

  await hosts.model.play({ match: "Yes-you-may", steps: [bash("walledbox done Finished"), { text: "Done." }] });
  expect(await cli("tell", "Yes-you-may")).toContain(`${id} "Do [by-run]." is queued again`);
  await untilIdleIn(id, "review");
  expect((await requestsWith("Yes-you-may"))[0]).toContain("Seen-81");

  expect(await succeeds(box.sh("walledbox ask --blocking From-a-shell"))).toContain("nothing waits");
  expect((await box.sh("walledbox note Lost")).code).toBe(2);
});
