// Each of the loop's decisions by itself. turn.test.ts and simulation.test.ts play them together.
import { expect, test } from "vitest";
import { NEW_LOOP, NO_COUNTS } from "../../loop-state.ts";
import { sessionsSchema } from "../../settings.ts";
import { afterAbandoned, afterSession } from "./after-session.ts";
import { loopAlerts } from "./alerts.ts";
import { buildExchangeRequest, withMail } from "./mail.ts";
import { chooseSleep, nextStep } from "./next-step.ts";
import { describeNewTask, withClearInbox, withMessage, withTask } from "./owner.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const task = { id: "t", text: "task", givenAtMs: 0 };
const at = (nowMs) => ({ nowMs, walls: sessionsSchema.parse({}) });
const loopWith = ({ counts, ...fields } = {}) => ({
  ...NEW_LOOP,
  task,
  counts: { ...NO_COUNTS, ...counts },
  ...fields,
});
const waiting = (reason) => ({ wait: { reason, fromMs: 0, untilMs: HOUR } });
const alertsOf = (state, nowMs) =>
  Object.entries(loopAlerts(state, nowMs)).flatMap(([cause, notice]) => (notice?.text && notice.next ? cause : []));
const posted = (state, ...letters) =>
  withMail(
    state,
    letters.map((letter, id) => ({ id, timeMs: 0, letter })),
  );

test.each([
  [{ outcome: "back-off" }, 0, "busy", 30_000],
  [{ outcome: "back-off" }, 2, "busy", 2 * MINUTE],
  [{ outcome: "back-off" }, 20, "busy", 30 * MINUTE],
  [{ outcome: "back-off", hasDelivered: true }, 20, "busy", 30_000],
  [{ outcome: "back-off", retryAtMs: 99 * HOUR }, 0, "busy", 24 * HOUR],
  [{ outcome: "limit", retryAtMs: HOUR }, 0, "limit", HOUR + 5000],
  [{ outcome: "limit", retryAtMs: 0 }, 2, "busy", 2 * MINUTE],
  [{ outcome: "needs-login" }, 0, "login", HOUR],
  [{ outcome: "out-of-money", cause: "credit" }, 0, "credit", 30 * MINUTE],
  [{ outcome: "out-of-money" }, 0, "rest", 5000],
  [{ outcome: "out-of-money" }, 1, "busy", 30_000],
  [{ outcome: "interrupted" }, 1, "rest", 5000],
  [{ outcome: "interrupted" }, 2, "busy", 30_000],
])("%j after %d setbacks waits as %s for %d ms", (report, setbacks, reason, untilMs) => {
  const { wait } = afterSession(loopWith({ counts: { setbacks } }), "work", report, at(0));
  expect(wait).toMatchObject({ reason, fromMs: 0, untilMs });
});

test("only a repair that was cut short gives its remedy back", () => {
  const cut = (kind, remedies) => {
    const { counts, unmended } = afterSession(loopWith({ counts: { remedies } }), kind, { outcome: "limit" }, at(0));
    return [counts.remedies, unmended];
  };
  expect([cut("repair", 1), cut("repair", 0), cut("work", 1)]).toEqual([
    [0, "box"],
    [0, "box"],
    [1, undefined],
  ]);
});

test("news counts as told only to a work session that reached the model, and only up to its start", () => {
  const state = loopWith({ briefedAtMs: 1, running: { startedAtMs: 5, told: [] } });
  const briefed = (kind, hasReachedModel) =>
    afterSession(state, kind, { outcome: "failed", hasReachedModel }, at(9)).briefedAtMs;
  expect([briefed("work", true), briefed("work", false), briefed("repair", true)]).toEqual([5, 1, 1]);
});

test("a warden's end is a setback only for a session of the loop's own", () => {
  const setbacks = (kind) => afterAbandoned(loopWith({ running: { kind, told: [] } }), at(0)).counts.setbacks;
  expect(["work", "once", "audit", "wave"].map(setbacks)).toEqual([1, 0, 0, 0]);
});

const gate = { model: {}, spend: { usd: 0, capUsd: 3 } };
const WORK = { type: "session", kind: "work" };
const blocked = (by) => ({ type: "blocked", by });

test.each([
  ["no login", {}, { gate: { ...gate, model: null } }, blocked("login")],
  ["a refused login", waiting("login"), { gate: { ...gate, model: { rejected: true } } }, blocked("login")],
  ["a refused login whose wait is over", {}, { gate: { ...gate, model: { rejected: true } } }, WORK],
  ["a new login", waiting("login"), {}, WORK],
  ["a ledger that cannot be read", {}, { gate: { model: {} } }, blocked("gate")],
  ["a box that has just gone down", {}, { box: "down" }, blocked("box")],
  ["a box that is down for 59 s", { blocked: { by: "box", sinceMs: 41_000 } }, { box: "down" }, blocked("box")],
  ["a box that is down for 60 s", { blocked: { by: "box", sinceMs: 40_000 } }, { box: "down" }, WORK],
])("the step with %s", (_, fields, conditions, step) => {
  expect(nextStep(loopWith(fields), { box: "up", gate, ...conditions }, 100_000)).toEqual(step);
});

test("a wait for a login is looked at again ever more seldom, but every five minutes", () => {
  const until = (setbacks) => chooseSleep(loopWith({ ...waiting("login"), counts: { setbacks } }), at(0)).untilMs;
  expect([0, 1, 3, 20].map(until)).toEqual([5000, 5000, 20_000, 5 * MINUTE]);
});

test.each([
  ["needs-login", waiting("login")],
  ["needs-login", { blocked: { by: "login", sinceMs: 0 } }],
  ["no-credit", waiting("credit")],
  ["nothing-delivered", { counts: { idle: 3 } }],
  ["cut-short", { counts: { setbacks: 8 } }],
  ["loop-blocked", { blocked: { by: "box", sinceMs: HOUR - 5 * MINUTE } }],
  ["loop-blocked", { blocked: { by: "gate", sinceMs: 0 } }],
])("the owner hears of %s for %j, unless the agent is paused", (cause, fields) => {
  expect(alertsOf(loopWith(fields), HOUR)).toEqual([cause]);
  expect(alertsOf(loopWith({ ...fields, isPaused: true }), HOUR)).toEqual([]);
});

test("what may yet pass raises no alert", () => {
  const state = loopWith({ counts: { idle: 2, setbacks: 7 }, blocked: { by: "box", sinceMs: HOUR - 4 * MINUTE } });
  expect(alertsOf(state, HOUR)).toEqual([]);
});

test("questions reach the owner on one line, each once, and 50 at most", () => {
  const ask = (text) => ({ type: "ask", text });
  const state = posted(loopWith(), ask("Tabs or\n\n spaces?"), ask("Why?"), ask("Why?"), ask("When?"));
  const open = ({ questions }) => questions.map(({ id }) => id);
  expect(loopAlerts(state, 0).question.text).toBe('The agent asks: "Tabs or spaces?"');
  expect(open(state)).toEqual([1, 2, 3]);
  expect(open(withMessage(state, { text: "Because.", answers: 2 }, 0))).toEqual([1, 3]);
  expect(open(withClearInbox(state, 2))).toEqual([3]);
  expect(posted(loopWith(), ...Array.from({ length: 60 }, (_, n) => ask(`${n}?`))).questions).toHaveLength(50);
});

test("a task stays done when the inbox is cleared, and a second `done` raises no new alert", () => {
  const done = { type: "done", text: "All." };
  const seen = { ...withClearInbox(posted(loopWith(), done), 0), storedMail: [] };
  expect(posted(seen, done).task).toEqual({ ...task, done: { summary: "All.", isSeen: true } });
  expect(posted(NEW_LOOP, done).task).toBeUndefined();
});

test("the owner's messages go to sessions that work for the owner, and 50 can wait", () => {
  const told = (state) => withMessage(state, { text: "Use tabs." }, 0);
  const handed = (kind) => buildExchangeRequest(told(loopWith({ running: kind && { kind, toldUpTo: 0 } }))).messages;
  expect(["work", "once", "repair", undefined].map((kind) => handed(kind).length)).toEqual([1, 1, 0, 0]);
  expect(handed("work")).toEqual([{ id: 1, text: "A message from the owner:\nUse tabs." }]);
  const full = Array(50).fill().reduce(told, loopWith());
  expect(() => told(full)).toThrow("50 messages are waiting");
});

test("a new task ends a back-off, and not a wait that the model's service set", () => {
  const kept = (reason) => withTask(loopWith(waiting(reason)), task).wait?.reason;
  expect(["busy", "limit", "login"].map(kept)).toEqual([undefined, "limit", "login"]);
});

test("a new task goes on record, with the unfinished one that it replaces", () => {
  expect(describeNewTask(loopWith(), "next\nstep")).toEqual({
    note: 'The owner gave a new task: "next step". It replaces the unfinished task "task"',
    replaced: "task",
  });
  const done = loopWith({ task: { ...task, done: { summary: "", isSeen: false } } });
  expect(describeNewTask(done, "next")).toEqual({ note: 'The owner gave a new task: "next"' });
});
