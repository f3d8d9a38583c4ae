import { expect, test } from "vitest";
import { NEW_LOOP } from "../sessions/loop-state.ts";
import { newTask } from "../tasks/new-task.ts";
import { openQuestions, taskRecord } from "../tasks/task.ts";
import { toRow } from "../tasks/task-list.ts";
import { revised } from "../tasks/transitions.ts";
import { possibleRecipients, withClearedQuestions, withTold } from "./owner-words.ts";
import { sessionNotices, withRead, withTaskMail } from "./task-mail.ts";

const at = (minute) => new Date(Date.UTC(2030, 0, 1, 0, minute));
const session = (id, start, end?, costUsd = 0) => ({
  id,
  startedAt: at(start).toISOString(),
  endedAt: end && at(end).toISOString(),
  costUsd,
});
const task = (fields = {}) => ({
  ...newTask({ text: "Do it", source: { type: "owner" } }, "t1", 1, at(0)),
  state: "running",
  sessions: [session("s1", 1)],
  ...fields,
});
const mail = (kind, text, minute = 2) => ({
  id: `${kind} ${text} ${minute}`,
  timeMs: +at(minute),
  letter: { type: "task", kind, text, task: "t1", session: "s1" },
});
const after = (start, ...all) => all.reduce((each, one) => withTaskMail(each, one, at(30)), start);
const numbered = (start) => ({ ...start, messages: start.messages.map((each) => ({ ...each, number: each.id + 10 })) });
const open = (each) => openQuestions(each).map(({ text }) => text);

test.each(["done", "note", "ask", "block"])(
  "%s counts once, also for a warden that has read the task from disk",
  (kind) => {
    const once = after(task(), mail(kind, "Words"));
    expect(once).not.toEqual({ ...task(), storedMail: once.storedMail });
    const movedOn = taskRecord.parse(taskRecord.stringify({ ...revised(once, "Go on", at(31)), claim: undefined }));
    expect(after(movedOn, mail(kind, "Words"))).toEqual(movedOn);
  },
);

test("a claim falls when the agent then reads a message, and one that follows the reading stands", () => {
  const read = withRead(revised(after(task(), mail("done", "Early")), "One more thing", at(3)), 1);
  expect(read.claim).toBeUndefined();
  expect(withRead(after(read, mail("done", "Late", 4)), 1).claim).toBe("Late");
});

test.each([
  ["its session has ended", { sessions: [session("s1", 1, 3)], state: "queued" }, true],
  ["it was sent after that end", { sessions: [session("s1", 0, 1)] }, false],
  ["another session has begun", { sessions: [session("s1", 1, 3), session("s2", 4)] }, false],
  ["a check has followed", { sessions: [session("s1", 1, 3)], verification: { time: at(4).toISOString() } }, false],
  ["the task was cancelled", { state: "cancelled" }, false],
  ["the session is another task's", { sessions: [session("s9", 1)] }, false],
])("mail that arrives when %s", (_, fields, counts) => {
  expect(after(task(fields), mail("done", "Did it")).claim).toBe(counts ? "Did it" : undefined);
  expect(after(task(fields), mail("block", "Which?")).state === "waiting").toBe(counts);
});

test("a question is listed once, and a task's open questions are bounded", () => {
  expect(open(after(task(), mail("ask", "A"), mail("ask", "A", 3), mail("block", "A")))).toEqual(["A"]);
  const many = after(task(), ...Array.from({ length: 20 }, (_, index) => mail("ask", `Q${index}`)), mail("block", "B"));
  expect([open(many).length, many.question]).toEqual([11, "B"]);
});

test("each answer closes its own question, and only the awaited one resumes the task", () => {
  const waiting = numbered(after(task(), mail("ask", "A"), mail("ask", "B"), mail("block", "C")));
  const tell = (start, answers?) => withTold(start, { task: "t1", text: "Yes", answers }, at(40));
  const first = tell(waiting, 11);
  expect([first.state, open(first)]).toEqual(["waiting", ["B", "C"]]);
  expect(() => tell(first, 11)).toThrow("No question 11 of t1 is open.");
  const resumed = tell(first);
  expect([resumed.state, open(resumed), open(tell(resumed))]).toEqual(["queued", ["B"], ["B"]]);
  expect(open(withClearedQuestions(waiting, 11))).toEqual(["B", "C"]);
  expect(open(withClearedQuestions(waiting, 99))).toEqual(["C"]);
  const spent = { ...waiting, limits: { budgetUsd: 1 }, sessions: [session("s1", 1, 2, 1)] };
  expect(() => tell(spent)).toThrow("would stop at once");
  expect(() => tell({ ...spent, state: "verifying", claim: "Done" })).toThrow("would stop at once");
});

test("the gate is told what the open session may spend in all, and what it has not been given", () => {
  const sessions = [
    session("s0", 0, 1, 5),
    session("s1", 1, 2, 1),
    { ...session("s2", 3, undefined, 0.5), briefedUpTo: 1 },
  ];
  const start = task({ sessions, limits: { budgetUsd: 3 }, usedBefore: { sessions: 1, costUsd: 5 } });
  const told = ["In the prompt", "New"].reduce((each, text) => revised(each, text, at(4)), start);
  expect(sessionNotices(told)).toMatchObject([{ session: "s2", allowanceUsd: 2, messages: [{ id: 2 }] }]);
  expect(sessionNotices(withRead(told, 2))[0].messages).toEqual([]);
  const ofRun = { ...told, source: { type: "run", loopTask: "abc" } };
  expect(sessionNotices(ofRun)).toMatchObject([{ task: "abc", messages: [] }]);
});

const RUN = { type: "run", loopTask: "abc" };
const given = { task: { id: "abc", text: "", givenAtMs: 0 } };
const done = { task: { ...given.task, done: { summary: "", isSeen: false } } };

test.each([
  ["no task", {}, [], []],
  ["run at work", given, [["running", RUN], ["queued"]], []],
  ["run done", done, [["review", RUN], ["review"]], []],
  ["run done, and the queue at work", done, [["review", RUN], ["running"]], ["t2", "t1"]],
  ["run parked", {}, [["waiting", RUN]], ["t1"]],
  ["one task under way", {}, [["review"], ["failed"], ["scheduled"], ["running"]], ["t4"]],
  ["two under way", {}, [["running"], ["queued"]], ["t1", "t2"]],
  ["one in review", {}, [["review"]], ["t1"]],
  ["a wave", {}, [["running", { type: "wave", wave: "w", number: 1, criticModel: "m", parallel: 1 }]], []],
])("whom a plain tell could be for, with %s", (_, loop, tasks, expected) => {
  const rows = tasks.map(([state, source = { type: "owner" }], index) =>
    toRow(task({ id: `t${index + 1}`, state, source })),
  );
  expect(possibleRecipients({ ...NEW_LOOP, ...loop }, rows).map(({ id }) => id)).toEqual(expected);
});
