// The real runner, queue and loop decisions. The box and the model are played here.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { CommandFailure } from "../../../box/command-output.ts";
import { focusOnProvider } from "../../../login/status.ts";
import { getPhase, NEW_LOOP } from "../../../sessions/loop-state.ts";
import { sessionsSchema } from "../../../sessions/settings.ts";
import { loopAlerts } from "../../../sessions/warden/loop/alerts.ts";
import { resumed, withTask } from "../../../sessions/warden/loop/owner.ts";
import { runRound } from "../../../sessions/warden/loop/round.ts";
import { takeTurn } from "../../../sessions/warden/loop/turn.ts";
import { taskSettingsSchema } from "../../settings.ts";
import { taskCostUsd } from "../../task.ts";
import { cancelled, parked, retried, revised } from "../../transitions.ts";
import { openQueue } from "../queue.ts";
import { startRunner } from "./runner.ts";

vi.mock("../../../sessions/warden/parallel-session.ts", () => ({
  runParallelSession: (warden, session) => warden.box.session(session),
}));
vi.mock("../../../sessions/control/box-commands.ts", () => ({
  endSessionProcesses: async (engine) => !engine.isJammed,
}));
vi.mock("../../../providers/control/read-ledger.ts", () => ({ readLedger: async (engine) => engine.readLedger() }));
vi.mock("../../../sessions/warden/loop/briefing.ts", async (original) => ({
  ...(await original()),
  describeBox: () => [],
}));
const logins = vi.hoisted(() => ({ now: undefined }));
vi.mock("../../../warden/gate-client.ts", () => ({ gateStatus: async () => ({ logins: logins.now }) }));
vi.mock("../work/check.ts", () => ({ findCheck: async () => undefined }));
vi.mock("../work/verify.ts", () => ({ verifyTask: ({ warden }, task) => warden.box.verify(task) }));
vi.mock("../work/worktree.ts", () => ({
  prepareWorktree: ({ warden }, task, startFrom) => warden.box.prepare(task, startFrom),
  saveWork: async ({ warden }, { id }) => warden.box.did.push(`save ${id}`),
  removeWorktree: async ({ warden }, { id }) => warden.box.did.push(`remove ${id}`),
}));

const FOLDER = mkdtempSync(join(tmpdir(), "runner-"));
afterAll(() => rmSync(FOLDER, { recursive: true, force: true, maxRetries: 3 }));

const OWNER = { reason: "owner", text: "" };
const until = (assertion) => vi.waitFor(assertion, { timeout: 20_000, interval: 5 });
vi.setConfig({ testTimeout: 30_000 });

/** `plays` gives, for each task, what its sessions do in turn. The last is repeated. */
function rig({ plays = {}, before = () => {}, state: given = {}, ...settings } = {}) {
  const queue = openQueue(mkdtempSync(join(FOLDER, "queue-")), () => {});
  const walls = { ...sessionsSchema.parse({}), rest_seconds: 0.005, back_off_seconds: 0.02 };
  const caps = { memoryBytes: 8 * 1024 ** 3, processes: 4096 };
  const installed = {
    name: "shop",
    agent: "claude",
    model: "opus",
    tasks: taskSettingsSchema.parse(settings),
    walls: { sessions: walls },
    caps,
    project: {},
  };
  const gate = { model: { kind: "api-key" }, spend: { day: "", usd: 0, capUsd: 3 } };
  logins.now = gate;
  const raised = new Map();
  const alerts = {
    causes: () => [...raised.keys()],
    raise: (alert) => raised.set(alert.cause, alert),
    clear: (cause) => raised.delete(cause),
  };
  const listeners = [];
  let state = { ...NEW_LOOP, ...given };
  let [wakeUp, isOver] = [new AbortController(), false];
  const store = {
    get: () => state,
    update(change) {
      const old = state;
      state = change(state);
      if (JSON.stringify(old) !== JSON.stringify(state)) for (const listener of listeners) listener();
    },
  };
  const box = {
    did: [],
    open: new Map(),
    costs: [],
    ledgerReads: 0,
    isWanted: false,
    isShortOfRoom: false,
    prepare: async (_task, startFrom) => ({ baseCommit: startFrom ?? "base" }),
    verify: async ({ id }) => ({ time: new Date().toISOString(), commit: `of-${id}`, result: "passed", output: "" }),
    async session(session) {
      const { task, signal } = session;
      box.did.push(task);
      box.open.set(task, session);
      const list = plays[task] ?? ["done"];
      const play = list.length > 1 ? list.shift() : list[0];
      const { outcome = "success", ...report } = typeof play === "object" ? play : {};
      const isClaimed = play === "done" || play === "done, then stay";
      if (isClaimed) queue.change(task, (old) => ({ ...old, claim: "Done." }));
      const stays = play === "stay" || play === "done, then stay";
      const ended = (resolve) => signal.addEventListener("abort", resolve) ?? Object.assign(session, { end: resolve });
      if (stays && !signal.aborted) await new Promise(ended);
      box.open.delete(task);
      return {
        outcome: signal.aborted ? "interrupted" : outcome,
        summary: "",
        commits: [],
        hasReachedModel: true,
        ...report,
      };
    },
  };
  const engine = { readLedger: () => ++box.ledgerReads && { costs: box.costs } };
  const journal = { events: () => [], record() {} };
  const warden = { box, engine, journal, alerts, installed: async () => installed, supervisor: { fault() {} } };
  const add = (fields = {}) => queue.add([{ text: "Do it.", source: { type: "owner" }, ...fields }])[0].id;
  before({ queue, add });

  const loop = {
    store,
    ready: Promise.resolve(),
    onChange: (listener) => listeners.push(listener),
    wake: () => wakeUp.abort(),
    interruptRun: async () => box.endRun?.(),
    hold: (work) => work(),
    async exchangeMail() {},
    mirrorSoon() {},
  };
  const runner = startRunner(warden, { queue, mail: { async syncGate() {} } }, loop);
  async function occupy(kind, work) {
    store.update((old) => ({ ...old, running: { kind, told: old.messages.map(({ id }) => id) } }));
    await work();
    store.update((old) => ({ ...old, running: undefined }));
  }
  const sessions = {
    isWanted: () => box.isWanted,
    async reserve(kind, _title, work) {
      const controller = new AbortController();
      sessions.interrupt = () => controller.abort();
      await occupy(kind, () => work(controller.signal));
      engine.isJammed = false;
    },
  };
  const effects = {
    now: Date.now,
    walls: async () => walls,
    look: async () => ({
      box: "up",
      gate: focusOnProvider(gate, runner.provider(installed)),
      isShortOfRoom: box.isShortOfRoom,
    }),
    runRound: () => runRound({ warden, store, sessions, queue: runner, effects }),
    restartBox: async () => void box.did.push("restart"),
    renewSystem: async () => box.did.push("renew") > 0,
    runSession: (kind, settle) =>
      occupy(kind, async () => {
        box.did.push(kind);
        if (kind === "work") await new Promise((resolve) => Object.assign(box, { endRun: resolve }));
        if (kind === "free-space") box.isShortOfRoom = false;
        store.update((old) => settle(old, { outcome: "success", hasDelivered: true }));
      }),
  };
  async function keepGoing() {
    for (await runner.ready; !isOver; wakeUp = new AbortController())
      await sleep(await takeTurn(store, effects), undefined, { signal: wakeUp.signal, ref: false }).catch(() => {});
  }
  void keepGoing();
  onTestFinished(() => {
    isOver = true;
    // A warden is never stopped, so this one is left waiting, with nothing to do.
    state = NEW_LOOP;
    queue.rows = () => [];
    warden.installed = () => new Promise(() => {});
  });

  const states = () => queue.rows().map(({ state, ending }) => ending?.reason ?? state);
  return {
    ...{ queue, box, add, store, gate, installed, runner, engine, raised },
    reach: (...expected) => until(() => expect(states()).toEqual(expected)),
    inSession: (...ids) => until(() => expect([...box.open.keys()].sort()).toEqual(ids)),
    sessions: () => box.did.filter((each) => !each.includes(" ")).join(" "),
    /** As the owner's commands do. */
    command(change) {
      store.update(change);
      loop.wake();
    },
  };
}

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

const ELSEWHERE = { provider: "gateway", model: "m" };
const gateway = (login = { kind: "api-key" }, formats = ["messages"]) => [{ name: "gateway", formats, login }];

test("a task whose provider has no login waits alone, with an alert, and goes on after the login", async () => {
  const { add, reach, gate, queue, raised, sessions } = rig();
  gate.providers = gateway(null, []);
  add(ELSEWHERE);
  add();
  await reach("queued", "review");
  await until(() => expect(queue.rows()[0].heldBecause).toBe('the provider "gateway" needs a login'));
  expect([...raised.values()]).toMatchObject([{ next: expect.stringContaining("login model --provider gateway") }]);
  gate.providers = gateway();
  await reach("review", "review");
  expect([sessions(), raised.size]).toEqual(["t2 t1", 0]);
});

test("a box whose own provider has no login still runs the tasks of another", async () => {
  const { add, reach, gate, store, sessions } = rig();
  Object.assign(gate, { model: null, providers: gateway() });
  add();
  add(ELSEWHERE);
  await reach("queued", "review");
  await until(() => expect(store.get().blocked?.by).toBe("login"));
  expect(sessions()).toBe("t2");
});

test.each([
  [{ outcome: "limit", retryAtMs: Date.now() + 3_600_000 }, "is not available until"],
  [{ outcome: "out-of-money", cause: "credit" }, "out of credit"],
  [{ outcome: "needs-login" }, "needs a login"],
])("%j at another provider holds only its tasks", async (report, reason) => {
  const { add, reach, gate, queue, sessions } = rig({ plays: { t1: [report] } });
  gate.providers = gateway({ kind: "api-key", rejected: report.outcome === "needs-login" });
  add(ELSEWHERE);
  add(ELSEWHERE);
  add();
  await reach("queued", "queued", "review");
  expect([sessions(), queue.rows()[1].heldBecause]).toEqual(["t1 t3", expect.stringContaining(reason)]);
});

test.each([
  [{ outcome: "back-off" }, "busy", "is not available until"],
  [{ outcome: "limit", retryAtMs: Date.now() + 3_600_000 }, "limit", "is not available until"],
  [{ outcome: "out-of-money", cause: "credit" }, "credit", "out of credit"],
])("%j at the box's own provider lets the tasks of another past, and is then waited for", async (report, wait, why) => {
  const plays = { t1: [report, "done"], t3: ["done, then stay"] };
  const { add, reach, inSession, gate, queue, box, store, installed, sessions, command } = rig({ plays });
  installed.walls.sessions.back_off_seconds = 600;
  gate.providers = gateway();
  add();
  add();
  await until(() => expect(store.get().wait?.reason).toBe(wait));
  add(ELSEWHERE);
  add(ELSEWHERE);
  await inSession("t3");
  await until(() => expect(queue.rows()[1].heldBecause).toContain(why));
  box.open.get("t3").end();
  await reach("queued", "queued", "review", "review");
  await until(() => expect([store.get().wait?.reason, store.get().running]).toEqual([wait, undefined]));
  expect(sessions()).toBe("t1 t3 t4");
  command(resumed);
  await reach("review", "review", "review", "review");
});

test.each([
  ["another provider", null, 3, "t2"],
  ["the box's own provider", 3, null, "t1"],
])("a daily cap that holds only for %s lets the other tasks past", async (_, ownCapUsd, otherCapUsd, ran) => {
  const { add, gate, queue, store, sessions } = rig();
  gate.spend = { usd: 3, capUsd: ownCapUsd };
  gate.providers = [{ ...gateway()[0], spend: { usd: 3, capUsd: otherCapUsd } }];
  add(ELSEWHERE);
  add();
  await until(() => expect([queue.get(ran).state, store.get().blocked?.by]).toEqual(["review", "cap"]));
  expect(sessions()).toBe(ran);
});

test("a task whose own provider is unusable or keeps failing fails with no repair", async () => {
  const { add, reach, gate, queue, sessions } = rig({ plays: { t3: [{ outcome: "failed" }] } });
  gate.providers = gateway();
  add({ provider: "other", model: "m" });
  add({ provider: "gateway" });
  add(ELSEWHERE);
  add();
  await reach("agent", "agent", "sessions-failed", "review");
  expect(sessions()).toBe("t3 t3 t3 t3 t4");
  expect(queue.get("t1").ending.text).toMatch(/model\.providers.*task retry t1/s);
});

test("the box's own agent gets no session on a subscription that it may not use", async () => {
  const { add, reach, gate, installed, queue, sessions } = rig();
  installed.agent = "opencode";
  gate.model = { kind: "subscription" };
  add();
  add({ agent: "claude" });
  await until(() => expect(queue.get("t2").state).toBe("review"));
  expect(sessions()).toBe("t2");
  await reach("agent", "review");
  expect(queue.get("t1").ending.text).toContain("needs an API key");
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

test("run takes the box at once, is held to its limits, and is given again when it is retried", async () => {
  const { add, reach, inSession, queue, runner, command, store, sessions } = rig({ plays: { t1: ["stay", "done"] } });
  add();
  await inSession("t1");
  command((state) => withTask(state, { id: "uuid", text: "By run.", givenAtMs: 0 }));
  expect(runner.takeRunTask({})).toBe("t2");
  await until(() => expect(sessions()).toBe("t1 work"));
  await reach("queued", "running");
  queue.change("t2", (task, now) => ({ ...task, limits: { until: now.toISOString() } }));
  await reach("review", "deadline");
  expect(store.get().task).toBeUndefined();
  queue.change("t2", (task, now) => ({ ...retried(task, now), limits: {} }));
  await until(() => expect(store.get().task).toMatchObject({ id: "uuid", text: "By run." }));
});

test("a task that an older warden left is listed, goes to review when done, and a comment opens it again", async () => {
  const { reach, queue, command, store, box } = rig({ state: { task: { id: "old", text: "Old.", givenAtMs: 0 } } });
  await until(() => expect(box.endRun).toBeDefined());
  await reach("running");
  command((state) => ({ ...state, task: { ...state.task, done: { summary: "All done.", isSeen: false } } }));
  box.endRun();
  await reach("review");
  expect(queue.get("t1")).toMatchObject({ claim: "All done.", verification: { result: "not-checked" } });
  queue.change("t1", (task, now) => revised(task, "One more thing.", now));
  await reach("running");
  expect(store.get().messages).toMatchObject([{ text: "One more thing." }]);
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
