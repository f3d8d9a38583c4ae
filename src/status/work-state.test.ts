import { expect, test } from "vitest";
import { NEW_LOOP } from "../sessions/loop-state.ts";
import { reportTasks } from "../tasks/report.ts";
import { decideWorkState } from "./work-state.ts";

const task = { id: "a", text: "Work", givenAtMs: 0 };
const running = (kind) => ({ running: { id: "s", kind, task: "Work" } });
const wait = (reason) => ({ task, wait: { reason, fromMs: 0, untilMs: 1 } });
const blocked = (by) => ({ blocked: { by, sinceMs: 0 } });
const row = (state, type = "owner") => ({ id: "t1", state, source: { type }, since: "2027-01-01", costUsd: 0 });
const questions = [{ id: 1, timeMs: 0, text: "Why?" }];
const atWork = { task, ...running("work") };
const silent = { warden: undefined, state: "degraded", loop: atWork };

const capsOf = (usual, own) => ({
  provider: "openai",
  warden: {
    logins: { spend: { usd: 2, capUsd: usual }, providers: [{ name: "openai", spend: { usd: 2, capUsd: own } }] },
  },
});

function decide({ loop = {}, rows = [], parts = {}, ...signs }) {
  return decideWorkState({
    ...{ state: "running", warden: {}, alerts: [], ...signs },
    box: { parts: { box: "running", warden: "running", ...parts } },
    loop: { ...NEW_LOOP, ...loop },
    tasks: reportTasks({ tasks: rows }, 0),
  }).workState;
}

test.each([
  ["a new box", {}, "idle"],
  ["a session", { loop: atWork }, "working"],
  ["`run --once`", { loop: running("once") }, "working"],
  ["a rest between sessions", { loop: wait("rest") }, "working"],
  ["a session, with a task to review", { loop: atWork, rows: [row("review")] }, "working"],
  ["the last session before a pause", { loop: { ...atWork, isPaused: true } }, "working"],
  ["a pause", { loop: { task, questions, isPaused: true } }, "paused"],
  ["a stop in mid-session", { ...silent, state: "stopped", parts: { box: "exited", warden: "exited" } }, "stopped"],
  ["a restore", { state: "restoring", loop: { task } }, "stopped"],
  ["a box that its warden keeps down", { state: "degraded", parts: { box: "exited" }, loop: { task } }, "stopped"],
  ["a slow warden", silent, "unknown"],
  ["a paused warden", { ...silent, parts: { warden: "paused" } }, "unknown"],
  ["a box that has lost its warden", { ...silent, parts: { warden: "exited" } }, "unknown"],
  ["the daily cap", { loop: { task, ...blocked("cap") } }, "out of budget"],
  ["the cap, in a round", { loop: { queue: "tasks", ...running("task"), ...blocked("cap") } }, "out of budget"],
  ["the cap, with no task", { warden: { logins: { spend: { usd: 2, capUsd: 1 } } } }, "out of budget"],
  ["the cap of the box's own provider", capsOf(null, 1), "out of budget"],
  ["the cap of another provider", capsOf(1, null), "idle"],
  ["no credit", { loop: wait("credit") }, "out of budget"],
  ["a subscription's limit", { loop: wait("limit") }, "out of budget"],
  ["no login", { loop: { task, ...blocked("login") } }, "waiting for you"],
  ["repairs that failed", { loop: { task, hasGivenUp: true } }, "waiting for you"],
  ["a task's question", { rows: [row("waiting")] }, "waiting for you"],
  ["a task in review", { rows: [row("review")] }, "waiting for you"],
  ["a proposal", { alerts: [{ cause: "proposal" }] }, "waiting for you"],
  ["a question and nothing to commit", { loop: { ...wait("idle"), questions } }, "waiting for you"],
  ["nothing to commit", { loop: wait("idle") }, "idle"],
  ["a finished `run`", { loop: { task: { ...task, done: {} } }, rows: [row("review", "run")] }, "idle"],
  ["the hours off", { loop: { queue: "after-hours" } }, "idle"],
])("%s", (_, signs, expected) => {
  expect(decide(signs)).toBe(expected);
});
