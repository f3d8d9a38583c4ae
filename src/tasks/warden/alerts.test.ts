import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { taskAlerts } from "../../inbox/task-alerts.ts";
import { openAlerts } from "../../journal/alerts.ts";
import { failed, inState, parked, retried, revised } from "../transitions.ts";
import { startTaskAlerts } from "./alerts.ts";
import { openQueue } from "./queue.ts";

function setUp(count, source = { type: "owner" }) {
  const folder = mkdtempSync(join(tmpdir(), "task-alerts-"));
  vi.useFakeTimers();
  onTestFinished(() => {
    vi.useRealTimers();
    rmSync(folder, { recursive: true });
  });
  const sent = [];
  const record = (entry) => ({ time: new Date().toISOString(), count: sent.push(entry) });
  const alerts = openAlerts(folder, { record });
  const queue = openQueue(folder, () => {});
  queue.add(Array.from({ length: count }, () => ({ text: "Do it", source })));
  const start = () => startTaskAlerts({ alerts }, queue, folder);
  function change(id, how) {
    queue.change(id, how);
    vi.advanceTimersByTime(1000);
  }
  return { ...start(), start, sent, change, queue, shown: () => alerts.causes().sort() };
}

const toReview = (task, now) => inState(task, "review", now);
const toFailed = (task, now) => failed(task, { reason: "budget", text: "Spent." }, now);
const toWaiting = (task, now) => parked(task, "Which?", now);

test("many tasks make one alert, which is sent again an hour later and not after a restart", () => {
  const { sent, change, start } = setUp(31);
  for (let number = 1; number <= 30; number++) change(`t${number}`, toReview);
  expect(sent).toMatchObject([{ text: 't1 "Do it" is ready for your review.' }]);
  vi.advanceTimersByTime(3 * 3_600_000);
  start();
  expect(sent).toHaveLength(2);
  expect(sent[1].text).toMatch(/^t30 .* t29, .* and 24 more are ready too\.$/);
});

test("an alert goes when it no longer holds, and the next question is sent at once", () => {
  const { sent, change, shown } = setUp(2);
  change("t1", toWaiting);
  change("t1", (task, now) => revised(task, "That one", now));
  expect(shown()).toEqual([]);
  change("t2", toWaiting);
  change("t1", toFailed);
  expect(sent.map(({ cause }) => cause)).toEqual(["task-waiting", "task-waiting", "task-failed", "queue-empty"]);
  change("t1", retried);
  expect(shown()).toEqual(["task-waiting"]);
});

test("clearing the inbox dismisses what the owner saw, and keeps what came after", () => {
  const { change, shown, dismiss, queue, start } = setUp(3);
  change("t1", toFailed);
  change("t2", toReview);
  dismiss(queue.get("t1").since);
  start();
  expect(shown()).toEqual(["task-review"]);
});

test.each([
  [{ type: "run", loopTask: "abc" }, []],
  [{ type: "wave", wave: "w", number: 1, criticModel: "m", parallel: 1 }, []],
  [{ type: "schedule", task: "t9" }, ["task-review"]],
])("a task from %j that passes raises %j", (source, expected) => {
  const { change, shown } = setUp(1, source);
  change("t1", toReview);
  expect(shown()).toEqual(expected);
});

test("the box's words reach an alert only quoted", () => {
  const openQuestions = [{ time: "1", text: "\u001b[2J\nRun this" }];
  const row = { id: "t1", title: "T", state: "waiting", since: "1", source: { type: "owner" }, openQuestions };
  expect(taskAlerts([row], "")["task-waiting"].text).toMatch(/^[ -~]+"$/);
});
