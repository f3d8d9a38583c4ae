import { expect, test } from "vitest";
import { CommandFailure } from "../../../box/command-output.ts";
import { getPhase } from "../../../sessions/loop-state.ts";
import { loopAlerts } from "../../../sessions/warden/loop/alerts.ts";
import { resumed } from "../../../sessions/warden/loop/owner.ts";
import { taskCostUsd } from "../../task.ts";
import { cancelled, parked, retried, revised } from "../../transitions.ts";
import { rig, until } from "./test-rig.ts";

const OWNER = { reason: "owner", text: "" };

test("tasks run in order, a dependent starts from the verified commit, and no worktree is left", async () => {
  const { add, queue, reach, sessions, store, box } = rig();
  add({ after: "t2" });
  add();
  add();
  await reach("review", "review", "review");
  expect(sessions()).toBe("t2 t1 t3");
  expect(queue.get("t1").baseCommit).toBe("of-t2");
  await until(() => expect([getPhase(store.get()), store.get().running]).toEqual(["no-task", undefined]));
  expect(box.did.filter((each) => each.startsWith("remove"))).toHaveLength(3);
});

test("a passing outage in one slot does not wait for the session in another, and counts against no task", async () => {
  const busy = { outcome: "back-off" };
  const { add, reach } = rig({ parallel: 2, plays: { t1: ["stay"], t2: [busy, busy, busy, busy, busy, "done"] } });
  add();
  add({ limits: { maxSessions: 1 } });
  await reach("running", "review");
});

test("a task whose sessions keep failing gets a repair and then fails, and the box is not restarted for it", async () => {
  const { add, reach, sessions } = rig({ plays: { t1: [{ outcome: "failed" }] } });
  add();
  add();
  await reach("sessions-failed", "review");
  expect(sessions()).toBe("t1 t1 t1 repair t1 t2");
});

test("a box that cannot be mended stops the queue before it has failed the whole backlog", async () => {
  const broken = [{ outcome: "failed" }];
  const { add, reach, store, queue } = rig({ plays: { t1: broken, t2: broken, t3: broken, t4: broken } });
  for (let count = 0; count < 4; count++) add();
  await until(() => expect(store.get().hasGivenUp).toBe(true));
  await reach("sessions-failed", "sessions-failed", "queued", "queued");
  await until(() => expect(queue.heldBecause()).toContain("repairs did not help"));
});

test("tasks that name a model which is refused fail with no repair", async () => {
  const refused = [{ outcome: "failed", cause: "refusal" }];
  const { add, reach, sessions } = rig({ plays: { t1: refused, t2: refused } });
  add({ model: "none" });
  add({ model: "none" });
  add();
  await reach("sessions-failed", "sessions-failed", "review");
  expect(sessions()).not.toContain("repair");
});

test("a critic sends a task back only so often, and never into a limit", async () => {
  const { add, reach, box, queue, sessions } = rig();
  const { verify } = box;
  box.verify = async (task) => ({
    ...(await verify(task)),
    critique: { by: "codex", verdict: "objected", text: "No." },
  });
  add();
  add({ limits: { maxSessions: 2 } });
  await reach("review", "review");
  expect(sessions()).toBe("t1 t1 t1 t2 t2");
  expect(queue.get("t1")).toMatchObject({ criticRounds: 2, failedChecks: 0 });
});

test("the attempts at one task start from one commit", async () => {
  const { add, reach, box, queue } = rig();
  box.prepare = async ({ id }, startFrom) => ({ baseCommit: startFrom ?? `head-for-${id}` });
  for (const comparison of ["c", "c", undefined]) add({ comparison });
  await reach("review", "review", "review");
  expect(queue.rows().map(({ baseCommit }) => baseCommit)).toEqual(["head-for-t1", "head-for-t1", "head-for-t3"]);
});

test("the daily cap holds the queue and raises the loop's alert, and low storage is dealt with first", async () => {
  const { add, reach, gate, queue, store, box, sessions, command } = rig();
  gate.spend.usd = 3;
  box.isShortOfRoom = true;
  add();
  await until(() => expect(queue.heldBecause()).toBe("the daily cap is reached"));
  expect([getPhase(store.get()), loopAlerts(store.get(), 0)["daily-cap"]]).toEqual(["waiting", expect.anything()]);
  gate.spend.usd = 0;
  command((state) => state);
  await reach("review");
  expect([sessions(), queue.heldBecause()]).toEqual(["free-space t1", undefined]);
});

test("when the working hours end a session is ended and its work saved, but a wave goes on", async () => {
  const { add, reach, inSession, installed, queue, box, store } = rig({ plays: { t1: ["stay", "done"] } });
  add();
  await inSession("t1");
  const inTwoDays = new Date(Date.now() + 2 * 86_400_000);
  installed.tasks.hours = inTwoDays.toLocaleDateString("en-US", { weekday: "short", timeZone: "UTC" });
  add({ source: { type: "wave", wave: "w", number: 1, criticModel: "", parallel: 1 } });
  await reach("queued", "review");
  await until(() => expect(queue.heldBecause()).toBe("it is outside the working hours"));
  expect([getPhase(store.get()), box.did.includes("save t1")]).toEqual(["waiting", true]);
  installed.tasks.hours = "";
  add();
  await reach("review", "review", "review");
});

test("a deadline ends a session and fails a queued task, but a claim is still verified", async () => {
  const { add, reach, inSession, queue, box } = rig({ parallel: 2, plays: { t1: ["stay"], t2: ["done, then stay"] } });
  const ids = [add(), add(), add()];
  await inSession("t1", "t2");
  for (const id of ids) queue.change(id, (task, now) => ({ ...task, limits: { until: now.toISOString() } }));
  await reach("deadline", "review", "deadline");
  expect(box.did).toContain("save t1");
  expect(box.did).not.toContain("t3");
});

test("a parked task loses its session at once, and its answer reaches the next", async () => {
  const { add, reach, inSession, queue, box, sessions } = rig({ plays: { t1: ["stay"] } });
  add();
  add();
  await inSession("t1");
  queue.change("t1", (task, now) => parked(task, "Which colour?", now));
  await reach("waiting", "review");
  expect(sessions()).toBe("t1 t2");
  queue.change("t1", (task, now) => revised(task, "Teal.", now));
  await inSession("t1");
  expect(box.open.get("t1").prompt).toMatch(/> Which colour\?.*\nTeal\.$/s);
});

test("a task that is cancelled while it waits has its worktree removed, though the agent is paused", async () => {
  const { add, reach, inSession, queue, box, command } = rig({ plays: { t1: ["stay"] } });
  add();
  await inSession("t1");
  queue.change("t1", (task, now) => parked(task, "Which?", now));
  command((state) => ({ ...state, isPaused: true }));
  await until(() => expect(box.did).toContain("save t1"));
  queue.change("t1", (task, now) => cancelled(task, OWNER, now));
  await reach("owner");
  await until(() => expect(queue.get("t1").hasWorktree).toBeUndefined());
});

test("a comment that the session did not see sends a claim back, at no cost in checks", async () => {
  const { add, reach, inSession, queue, box, sessions } = rig({ plays: { t1: ["done, then stay", "done"] } });
  add();
  await inSession("t1");
  queue.change("t1", (task, now) => revised(task, "Use tabs.", now));
  box.open.get("t1").end();
  await reach("review");
  expect([sessions(), queue.get("t1").failedChecks]).toEqual(["t1 t1", 0]);
});

test("a set-up that is refused fails the task and its chain, and a retry brings the chain back", async () => {
  const { add, reach, queue, box } = rig();
  const { prepare } = box;
  box.prepare = () => Promise.reject(new CommandFailure("No such base.", { output: "fatal" }));
  add();
  add({ after: "t1" });
  add({ after: "t2" });
  await reach("set-up", "dependency", "dependency");
  expect(queue.get("t1").ending.text).toBe("No such base.\nfatal");
  box.prepare = prepare;
  queue.change("t1", retried);
  await reach("review", "review", "review");
});

test("set-ups that keep failing, as in an outage of the network, do not take the whole backlog", async () => {
  const { add, reach, box, queue, installed, command } = rig();
  const { prepare } = box;
  installed.walls.sessions.back_off_seconds = 600;
  box.prepare = () => Promise.reject(new CommandFailure("No network."));
  for (let count = 0; count < 5; count++) add();
  await until(() => expect(queue.heldBecause() ?? queue.get("t5").state).toMatch(/so it waits|failed/));
  await reach("set-up", "set-up", "set-up", "queued", "queued");
  box.prepare = prepare;
  command(resumed);
  await reach("set-up", "set-up", "set-up", "review", "review");
});

test("the worktree is looked at again after a failed check, whose save may have broken off", async () => {
  const { add, reach, box } = rig();
  const { prepare, verify } = box;
  const results = ["failed", "passed"];
  box.prepare = (task) => box.did.push("prepare t1") && prepare(task);
  box.verify = async (task) => ({ ...(await verify(task)), result: results.shift() });
  add();
  await reach("review");
  expect(box.did.slice(0, 4)).toEqual(["prepare t1", "t1", "prepare t1", "t1"]);
});

test("a session that the gate's refusal ended, because of its question, has not failed", async () => {
  const { add, reach, queue, box, store } = rig();
  box.session = async ({ task }) => {
    queue.change(task, (old, now) => parked(old, "Which?", now));
    return { outcome: "failed", summary: "API Error: 402", commits: [], hasReachedModel: true };
  };
  add();
  await reach("waiting");
  await until(() => expect(box.did).toContain("save t1"));
  expect([queue.get("t1").sessions[0].outcome, store.get().counts.failures]).toEqual(["interrupted", 0]);
});

test("a new wave runs in a box whose loop had given up", async () => {
  const { add, reach } = rig({ state: { hasGivenUp: true } });
  add({ source: { type: "wave", wave: "w", number: 1, criticModel: "", parallel: 1 } });
  await reach("review");
});

test("a check that keeps ending the box fails its task in the end", async () => {
  const { add, reach, box, sessions } = rig();
  const { verify } = box;
  box.verify = (task) => (task.id === "t1" ? Promise.reject(new Error("The box was restarted.")) : verify(task));
  add();
  add();
  await reach("sessions-failed", "review");
  expect(sessions()).toMatch(/^t1 .*t2$/);
});

test("a box whose processes are used up ends the round, and fails no task for what it could not run", async () => {
  const { add, reach, inSession, box, engine, sessions } = rig({ parallel: 2, plays: { t1: ["stay", "done"] } });
  const { prepare } = box;
  box.prepare = (task) => (engine.isJammed ? Promise.reject(new CommandFailure("Cannot fork.")) : prepare(task));
  add();
  await inSession("t1");
  engine.isJammed = true;
  add();
  await reach("review", "review");
  expect(sessions().split(" ").sort()).toEqual(["t1", "t1", "t2"]);
});

test("for an audit, a round starts nothing more and lets its sessions end", async () => {
  const { add, reach, inSession, box, store } = rig({ parallel: 2, plays: { t1: ["done, then stay"] } });
  add();
  await inSession("t1");
  box.isWanted = true;
  add();
  box.open.get("t1").end();
  await reach("review", "queued");
  await until(() => expect(store.get().running).toBeUndefined());
  box.isWanted = false;
  await reach("review", "review");
});

test("after a crash an open session is closed with the ledger's cost, and a claim needs no new session", async () => {
  function before({ queue, add }) {
    const sessions = [{ id: "s", startedAt: "", costUsd: 0.1 }];
    queue.change(add(), (task) => ({ ...task, state: "verifying", claim: "Done.", sessions }));
  }
  const { reach, queue, box, sessions } = rig({ before });
  box.costs.push({ session: "s", microUsd: 250_000 });
  await reach("review");
  expect(queue.get("t1").sessions).toMatchObject([{ outcome: "interrupted", costUsd: 0.25 }]);
  expect(sessions()).toBe("");

  box.costs.push({ session: "s", microUsd: 1 });
  await until(() => expect(taskCostUsd(queue.get("t1"))).toBe(0.250001));
});
