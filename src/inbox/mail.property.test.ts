import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { seeded, spoiled, textOf } from "../../lab/properties.ts";
import { newTask } from "../tasks/new-task.ts";
import { openQuestions, taskRecord } from "../tasks/task.ts";
import { openMailQueue } from "./gate/mail-queue.ts";
import { MAX_MAIL_LENGTH, MAX_TASK_QUESTIONS, mailRecord, SEND_MAIL } from "./mail.ts";
import { withTaskMail } from "./task-mail.ts";

const NOW = new Date(Date.UTC(2030, 0, 1));
const time = NOW.toISOString();
const RUNNING = {
  ...newTask({ text: "Do it", source: { type: "owner" } }, "t1", 1, NOW),
  state: "running",
  sessions: [
    { id: "ended", startedAt: time, endedAt: time, costUsd: 0 },
    { id: "critic", startedAt: time, endedAt: time, costUsd: 0, isCritic: true },
    { id: "own", startedAt: time, costUsd: 0 },
  ],
};

const lettersOf = (kinds, sessions) =>
  fc.record({
    type: fc.constant("task"),
    kind: fc.constantFrom(...kinds),
    text: textOf(["a", "b", "c", "\n", '"', "😀"], 3).map((text) => `${text}?`.trim()),
    task: fc.constant("t1"),
    session: fc.constantFrom(...sessions),
  });
const KINDS = ["done", "note", "ask", "block"];
const deliver = (task, letters) =>
  letters.reduce((each, letter, at) => withTaskMail(each, { id: `${at}`, timeMs: NOW.getTime(), letter }, NOW), task);

test("what the gate takes from the box is short, can be stored, and is never one of the gate's own notices", () => {
  const letters = lettersOf(KINDS, ["own", "own", "own", "../own"]);
  const notices = fc.constantFrom({ type: "read", message: 1 }, { type: "damaged", file: "a", text: "a", next: "a" });
  const property = fc.property(fc.oneof(spoiled(letters), fc.oneof(letters, notices).map(JSON.stringify)), (json) => {
    const letter = SEND_MAIL.request.safeParse(JSON.parse(json)).data;
    if (!letter) return;
    expect(letter).toMatchObject({ type: "task", session: expect.stringMatching(/^[\w-]+$/) });
    expect(JSON.stringify(letter).length).toBeLessThan(MAX_MAIL_LENGTH * 2);
    const mail = [{ id: "1", timeMs: 0, letter }];
    expect(mailRecord.parseLines(mailRecord.stringify({ mail }))).toMatchObject([{ mail }]);
  });
  fc.assert(property, seeded(500));
});

test("mail counts once however often it arrives, and leaves a task that can be stored, with few questions", () => {
  const some = fc.array(lettersOf(KINDS, ["own", "ended", "critic", "other"]));
  const questions = fc.array(lettersOf(["ask"], ["own"]), { maxLength: 40, size: "max" });
  const property = fc.property(questions, some, (first, then) => {
    const task = deliver(RUNNING, [...first, ...then]);
    expect(deliver(task, [...first, ...then])).toEqual(task);
    expect(taskRecord.parseLines(taskRecord.stringify(task))).toMatchObject([{ messages: task.messages }]);
    expect(openQuestions(task).length).toBeLessThanOrEqual(MAX_TASK_QUESTIONS + 1);
  });
  fc.assert(property, seeded(60));
});

test("only the task's running session can finish it, park it or ask in its name", () => {
  const property = fc.property(fc.array(lettersOf(KINDS, ["ended", "critic", "other"])), (letters) => {
    const { storedMail: _, ...task } = deliver(RUNNING, letters);
    const notes = letters.filter(({ kind, session }) => kind === "note" && session === "ended");
    expect(task).toEqual({
      ...RUNNING,
      messages: notes.map(({ text }) => expect.objectContaining({ type: "note", text })),
    });
  });
  fc.assert(property, seeded());
});

test("each of the owner's messages is handed over once, in order, and only to its own session", () => {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const lengths = fc.array(fc.constantFrom(10, MAX_MAIL_LENGTH), { maxLength: 3 });
  const askers = fc.array(fc.constantFrom("s0", "s1", "other", undefined, null, ["s0"]), { maxLength: 6 });
  const property = fc.property(lengths, lengths, askers, (first, second, askers) => {
    const ledger = mkdtempSync(join(folder, "gate-"));
    const queue = openMailQueue({ ledger, boxSockets: ledger });
    const offered = [first, second].map((all, task) => all.map((length, at) => `${task} ${at}`.padEnd(length)));
    const taken = new Map();
    for (const session of [...askers, ...Array(3).fill(["s0", "s1"]).flat()]) {
      // The warden offers them again until it has heard that they were read.
      queue.setTaskSessions(
        offered.map((texts, at) => ({
          task: `t${at}`,
          session: `s${at}`,
          messages: texts.map((text, id) => ({ id, text })),
        })),
      );
      for (const text of queue.take(session)) taken.set(session, [...(taken.get(session) ?? []), text]);
    }
    expect(taken).toEqual(new Map(offered.flatMap((texts, at) => (texts.length > 0 ? [[`s${at}`, texts]] : []))));
  });
  fc.assert(property, seeded(15));
});
