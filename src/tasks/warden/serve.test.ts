// The owner's requests against a real store, with a folder's repository in place of the box's.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { PATHS } from "../../box/paths.ts";
import { BEGIN, makeHome } from "../../checkout/test-rig.ts";
import { journalFiles } from "../../journal/files.ts";
import { describeTask } from "../cli/show.ts";
import { positionsAfterMove } from "../order.ts";
import { openQuestions, unreadMessages } from "../task.ts";
import { settleComparisons } from "./comparisons.ts";
import { openQueue } from "./queue.ts";
import { scheduler } from "./schedules.ts";
import { serveTasks } from "./serve.ts";

vi.mock("../../warden/gate-client.ts", () => ({ gateStatus: async () => ({ logins: { model: null } }) }));
vi.mock("../../box/warden/box-command.ts", () => ({
  async runInBox({ warden }, args) {
    const [program, ...rest] = args.map((word) => (word === PATHS.workspace ? warden.repository : word));
    const { status, stdout, stderr } = spawnSync(program, rest, { encoding: "utf8" });
    return { code: status, stdout, stderr };
  },
}));

const PAST = "2020-01-01T00:00:00.000Z";
const FUTURE = "2099-01-01T00:00:00.000Z";
const SESSION = { id: "s", startedAt: PAST, endedAt: PAST, outcome: "success", costUsd: 2 };

function rig() {
  const home = makeHome(`${BEGIN} git branch old; git branch fix/one; git checkout -qb current`);
  const queue = openQueue(home, () => {});
  const methods = {};
  const warden = {
    repository: join(home, "repo"),
    installed: async () => ({ agent: "claude", tasks: { check: "make test" }, project: {} }),
    journal: { record: vi.fn() },
    alerts: { raise: vi.fn(), clear: vi.fn() },
    serve: (method, run) => {
      methods[method.name] = async (request) => method.result.parse(await run(method.request.parse(request)));
    },
  };
  settleComparisons(queue);
  serveTasks(warden, queue);
  return {
    ...{ home, queue, warden },
    add: (settings = {}, texts = ["Do it"]) => methods["add-tasks"]({ from: { texts }, ...settings }),
    change: methods["change-tasks"],
    /** Stores a task that is already on its way. */
    given(fields = {}) {
      const [{ id }] = queue.add([{ text: "Do it", source: { type: "owner" } }]);
      return queue.change(id, (task) => ({ ...task, ...fields })).id;
    },
  };
}

test("adding a task names its check, warns of the login, and is journalled", async () => {
  const { add, warden } = rig();
  expect(await add({ branch: "old" })).toMatchObject({
    task: { id: "t1", state: "queued", branch: "old" },
    plannedCheck: { command: "make test", commandFrom: "box" },
    warnings: [expect.stringContaining("exists already"), expect.stringContaining("login model")],
  });
  expect((await add({ check: "", base: "old~1" })).plannedCheck).toBeNull();
  expect(warden.journal.record.mock.calls[0]).toMatchObject([{ text: "The owner added t1." }]);
});

const EVERY = { repeat: { everyMs: 60_000 } };

test.each([
  ...["a b", "a..b", "-x", "", "HEAD", "@", "@{-1}", "x.lock", "a\nb", "refs/heads/main"].map((branch) => [
    { branch },
    "valid name",
  ]),
  [{ branch: "main" }, "default branch"],
  [{ branch: "current" }, "checked out"],
  [{ branch: "fix" }, "beside the branch"],
  [{ branch: "old/more" }, "beside the branch"],
  [{ branch: "task" }, "task/..."],
  [{ branch: "task/t1-do-it" }, "t1 has the branch"],
  [{ branch: "old", base: "main" }, "exists already"],
  [{ base: "nowhere" }, "has no branch, tag or commit"],
  [{ base: "--all" }, "valid name"],
  [{ base: "main", after: "t1" }, "both"],
  [{ after: "t9" }, "no task t9"],
  [{ after: "t2" }, "no branch to build on"],
  [{ after: "t3" }, "would fail at once"],
  [{ limits: { until: PAST } }, "already passed"],
  [{ model: "two words" }, "model's name"],
  [{ title: " " }, "empty"],
  [{ ...EVERY, branch: "x" }, "recurring"],
  [{ ...EVERY, after: "t1" }, "recurring"],
  [{ ...EVERY, limits: { until: FUTURE } }, "recurring"],
  [{ ...EVERY, from: { issue: 1 } }, "recurring"],
  [{ from: { issue: 7 } }, "already the task t1"],
  [{ from: { texts: ["a", "b"] }, branch: "x" }, "cannot share"],
  [{ from: { texts: ["a", "é".repeat(140_000)] } }, "longer than"],
  [{ from: { texts: Array(1999).fill("a") } }, "at most 2000"],
])("request %# is refused, and adds nothing", async (settings, words) => {
  const { add, given, queue } = rig();
  given({ source: { type: "issue", number: 7 } });
  given({ source: { type: "run", loopTask: "1" }, branch: undefined });
  given({ state: "failed" });
  await expect(add(settings)).rejects.toThrow(words);
  expect(queue.rows()).toHaveLength(3);
});

test("of two requests for one branch, one succeeds", async () => {
  const { add } = rig();
  const results = await Promise.allSettled([add({ branch: "x" }), add({ branch: "x" })]);
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("several tasks change together or not at all", async () => {
  const { change, given, queue } = rig();
  const ids = [given({ state: "review" }), given()];
  await expect(change({ type: "accept", ids })).rejects.toThrow("t2");
  expect(queue.get("t1").state).toBe("review");
});

test("an accept that names what the owner read is refused unless that is the commit which was checked", async () => {
  const { given, change, queue } = rig();
  const inReview = (commit, fields) =>
    given({
      ...{ state: "review", baseCommit: "base", ...fields },
      verification: { time: PAST, commit, result: "passed", output: "" },
    });
  const accept = (id, seenCommit) => change({ type: "accept", ids: [id], seenCommit });
  const revised = inReview("second");
  for (const seen of ["first", null]) await expect(accept(revised, seen)).rejects.toThrow("not the latest");
  expect(queue.get(revised).state).toBe("review");
  await accept(revised, "second");
  await accept(inReview("base"), null);
  await accept(inReview("", { branch: undefined }), null);
  expect(queue.rows().map(({ state }) => state)).toEqual(["accepted", "accepted", "accepted"]);
});

test("a failed task can be cancelled, and keeps the cause of its failure", async () => {
  const { given, change, queue } = rig();
  const id = given({ state: "failed", ending: { reason: "check", text: "Its check failed once." } });
  await change({ type: "cancel", ids: [id] });
  expect(queue.get(id)).toMatchObject({
    state: "cancelled",
    ending: { reason: "owner", text: "You cancelled it. It had failed: Its check failed once." },
  });
  await expect(change({ type: "cancel", ids: [given({ state: "accepted" })] })).rejects.toThrow("can be cancelled");
});

test("a chain is cancelled from its end, and retried from its start", async () => {
  const { change, given, queue } = rig();
  const ids = [given({ after: "t2" }), given(), given({ after: "t1" })];
  const changed = [];
  queue.onChange(({ id }) => changed.push(id));
  await change({ type: "cancel", ids });
  await expect(change({ type: "retry", ids: ["t1"] })).rejects.toThrow("would fail at once");
  await change({ type: "retry", ids });
  expect(changed).toEqual(["t3", "t1", "t2", "t2", "t1", "t3"]);
  expect((await change({ type: "cancel", ids: ["t2"] })).warnings).toEqual([expect.stringMatching(/wait for t2.*t1/)]);
});

test("a retry takes new limits, says that it dropped a passed deadline, and cannot take another's branch", async () => {
  const { change, given } = rig();
  const id = given({ state: "failed", branch: "x", limits: { until: PAST, maxSessions: 1 } });
  const { tasks, warnings } = await change({ type: "retry", ids: [id], limits: { budgetUsd: 3, maxSessions: null } });
  expect([tasks[0].limits, warnings]).toEqual([{ budgetUsd: 3 }, [expect.stringContaining("now has none")]]);
  await expect(change({ type: "retry", ids: [given({ state: "failed", branch: "x" })] })).rejects.toThrow("the branch");
});

test.each([
  ["revise", "review", { budgetUsd: 2 }, { budgetUsd: 4 }],
  ["revise", "review", { until: PAST }, { until: null }],
  ["answer", "waiting", { maxSessions: 1 }, { maxSessions: 2 }],
])("%s leaves a task in %s while %j would stop it", async (type, state, limits, more) => {
  const { change, given, queue } = rig();
  const id = given({ state, limits, sessions: [SESSION] });
  await expect(change({ type, id, text: "Go on" })).rejects.toThrow("would stop at once");
  expect(queue.get(id)).toMatchObject({ state, messages: [] });
  await change({ type, id, text: "Go on", limits: more });
  expect(queue.get(id)).toMatchObject({ state: "queued", messages: [{ text: "Go on" }] });
});

test("a comment does not fail a task that is being checked and can have no further session", async () => {
  const { change, given } = rig();
  const id = given({ state: "verifying", claim: "Done", limits: { maxSessions: 1 }, sessions: [SESSION] });
  await expect(change({ type: "revise", id, text: "Also this" })).rejects.toThrow("would stop at once");
  await change({ type: "revise", id, text: "Also this", limits: { maxSessions: 2 } });
});

test("a new text answers no question", async () => {
  const { change, given, queue } = rig();
  const id = given({ state: "running", messages: [{ id: 1, time: PAST, type: "question", text: "Which?" }] });
  await change({ type: "edit", id, edit: { text: "Do that" } });
  expect(openQuestions(queue.get(id))).toHaveLength(1);
});

test("a new text reaches a running agent, and changes a title that came from the old one", async () => {
  const { change, given, queue } = rig();
  const [running, queued] = [given({ state: "running" }), given({ title: "Mine" })];
  for (const id of [running, queued]) await change({ type: "edit", id, edit: { text: "Do that" } });
  expect(unreadMessages(queue.get(running))).toMatchObject([{ text: expect.stringContaining("Do that") }]);
  expect([queue.get(running).title, queue.get(queued).title, queue.get(queued).messages]).toEqual([
    "Do that",
    "Mine",
    [],
  ]);
});

test.each([
  [{}, { after: "t1" }, "itself"],
  [{}, { after: "t3" }, "builds on t1"],
  [{}, { base: "nowhere" }, "has no branch"],
  [{}, { branch: "main" }, "default branch"],
  [{}, EVERY, "not a recurring task"],
  [{ baseCommit: "abc" }, { base: "old" }, "has been made"],
  [{ state: "accepted" }, { text: "x" }, "is accepted"],
  [{ source: { type: "run", loopTask: "1" } }, { text: "x" }, "only its title"],
  [{ ...EVERY, state: "scheduled", branch: undefined }, { limits: { until: FUTURE } }, "recurring"],
])("a task with %j refuses the edit %j", async (fields, edit, words) => {
  const { change, given, queue } = rig();
  const before = queue.get(given(fields));
  given({ after: given({ after: "t1" }) });
  await expect(change({ type: "edit", id: "t1", edit })).rejects.toThrow(words);
  expect(queue.get("t1")).toEqual(before);
});

test("tasks can be moved into the same gap without end", () => {
  let rows = ["t1", "t2", "t3", "t4"].map((id, index) => ({ id, position: index + 1 }));
  for (let round = 0; round < 300; round++) {
    const [first, second, third, last] = rows.map(({ id }) => id);
    const positions = positionsAfterMove(rows, third, { after: first });
    rows = rows.map((row) => ({ ...row, position: positions.get(row.id) ?? row.position }));
    rows.sort((a, b) => a.position - b.position);
    expect(rows.map(({ id }) => id)).toEqual([first, third, second, last]);
  }
});

test("a change that the disk refuses is reported", async () => {
  const { add, home } = rig();
  vi.spyOn(console, "error").mockImplementation(() => {});
  const path = journalFiles(home).task("t1");
  mkdirSync(path);
  expect((await add()).isSaved).toBe(false);
  rmSync(path, { recursive: true });
  expect((await add()).isSaved).toBe(true);
});

test("a crash while many tasks are added loses none of them, nor a change to one", async () => {
  const { queue, home } = rig();
  queue.add(Array(50).fill({ text: "Do it", source: { type: "owner" } }));
  queue.change("t40", (task) => ({ ...task, state: "cancelled" }));
  const crashed = join(home, "../crashed");
  cpSync(home, crashed, { recursive: true });
  const files = journalFiles(crashed);
  expect(existsSync(files.task("t50"))).toBe(false);

  const reopened = openQueue(crashed, () => {});
  expect(reopened.rows()).toEqual(queue.rows());
  expect(reopened.add([{ text: "More", source: { type: "owner" } }])).toMatchObject([{ id: "t51" }]);
  await Promise.all([queue.filed(), reopened.filed()]);
  expect([files.task("t50"), files.taskBatch].map(existsSync)).toEqual([true, false]);
  expect([queue.get("t40").state, reopened.get("t40").state]).toEqual(["cancelled", "cancelled"]);
});

test("a recurring task queues one copy after downtime, and none while the last is open", async () => {
  const { add, change, queue, warden } = rig();
  await add({ ...EVERY, check: "true", limits: { budgetUsd: 1 } });
  const look = scheduler(warden, queue);
  const days = (count) => Date.now() + count * 86_400_000;
  look(Date.now());
  expect(queue.rows()).toHaveLength(1);
  for (const [index, state] of ["queued", "running", "verifying", "waiting", "review"].entries()) {
    look(days(index + 1));
    expect(queue.rows()).toHaveLength(2);
    queue.change("t2", (task) => ({ ...task, state }));
  }
  look(days(10));
  expect(queue.get("t3")).toMatchObject({ state: "queued", check: "true", limits: { budgetUsd: 1 } });

  look(Date.now());
  expect(Date.parse(queue.get("t1").nextAt)).toBeLessThanOrEqual(Date.now() + 60_000);
  await change({ type: "cancel", ids: ["t1", "t3"] });
  look(days(20));
  expect(queue.rows()).toHaveLength(3);
  expect((await change({ type: "retry", ids: ["t1"] })).tasks).toMatchObject([
    { state: "scheduled", nextAt: expect.any(String) },
  ]);
});

test("nothing from the box can pass for a line of `task show`", () => {
  const { given, queue } = rig();
  const text = "x\x1b[2J\nState  accepted";
  const verification = { time: PAST, commit: "abc", result: "failed", command: text, exitCode: 1, output: text };
  const fields = {
    title: text,
    claim: text,
    question: text,
    verification,
    messages: [{ id: 1, time: PAST, type: "note", text }],
  };
  const shown = describeTask(queue.get(given(fields)));
  expect([shown.includes("\x1b"), shown.match(/^State/gm)]).toEqual([false, ["State"]]);
  expect(describeTask(queue.get(given({ state: "review" })))).toMatch(/^Check +not checked$/m);
});

test("--agents adds an attempt for each, and accepting one ends the others of that task alone", async () => {
  const { add, change, queue, home } = rig();
  const { tasks } = await add({ agents: ["claude", "opencode:qwen3:8b", "codex"] }, ["One", "Two"]);
  expect(tasks[1]).toMatchObject({ agent: "opencode", model: "qwen3:8b", branch: "task/t2-one" });
  for (const id of ["t1", "t2"]) queue.change(id, (task) => ({ ...task, state: "review" }));
  await expect(change({ type: "accept", ids: ["t1", "t2"] })).rejects.toThrow("attempts at the same task");
  expect((await change({ type: "accept", ids: ["t2"] })).warnings).toEqual([expect.stringMatching(/t1.*t3/)]);
  const states = (of) => of.rows().map(({ state }) => state);
  expect(states(queue)).toEqual(["rejected", "accepted", "cancelled", "queued", "queued", "queued"]);

  // As if the warden had ended just after it stored the acceptance of t4.
  await change({ type: "retry", ids: ["t3"] });
  const stopped = openQueue(home, () => {});
  stopped.change("t4", (task, now) => ({ ...task, state: "accepted", since: now.toISOString() }));
  settleComparisons(stopped);
  expect(states(stopped).slice(2)).toEqual(["queued", "accepted", "cancelled", "cancelled"]);
});

test.each([
  [{ agents: ["claude", "gemini"] }, "AGENT:MODEL"],
  [{ agents: ["claude:", "codex"] }, "AGENT:MODEL"],
  [{ agents: ["claude", "codex"], model: "opus" }, "--model"],
  [{ agents: ["claude", "codex"], branch: "both" }, "--branch"],
  [{ agents: ["claude", "codex"], ...EVERY }, "recurring"],
  [{ agents: Array(9).fill("claude") }, "at most 8"],
  [{ critic: "sonnet" }, "AGENT:MODEL"],
])("%j is refused", async (settings, cause) => {
  const { add, queue } = rig();
  await expect(add(settings)).rejects.toThrow(cause);
  expect(queue.rows()).toEqual([]);
});

test("a new agent takes the task's provider and model away, unless they are given again", async () => {
  const { given, change } = rig();
  const id = given({ agent: "opencode", provider: "local", model: "qwen" });
  const edit = async (edit) => (await change({ type: "edit", id, edit })).tasks.map((row) => [row.provider, row.model]);
  expect(await edit({ agent: "opencode" })).toEqual([["local", "qwen"]]);
  expect(await edit({ agent: "codex", model: "gpt" })).toEqual([[undefined, "gpt"]]);
});
