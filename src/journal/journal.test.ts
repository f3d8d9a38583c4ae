import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { openAlerts } from "./alerts.ts";
import { describeEntry } from "./describe.ts";
import { journalRecord } from "./entry.ts";
import { journalFiles } from "./files.ts";
import { openJournal } from "./journal.ts";
import { sessionsIn } from "./sessions.ts";

const BOUNDS = { eventBytes: 1000, transcriptBytes: 500, allTranscriptBytes: 1500, transcripts: 4 };
const ALERT = { cause: "disk-low", text: "The disk is nearly full.", next: "Make room." };

let folder = "";
const open = () => openJournal(folder, BOUNDS);
const files = () => journalFiles(folder);
const fault = (text) => ({ type: "fault", text: String(text) });
const texts = (entries) => entries.map(({ text }) => text);

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "journal-"));
  return () => rmSync(folder, { recursive: true, force: true });
});

test("events are bounded, and the newest are read in order from both files", () => {
  const journal = open();
  for (let count = 100; count < 200; count++) journal.record(fault(count));
  const kept = texts(open().events()).map(Number);
  expect(kept).toEqual(Array.from(kept, (_, index) => 200 - kept.length + index));
  expect(kept.length).toBeGreaterThan(readFileSync(files().events, "utf8").split("\n").length);
  for (const path of [files().events, files().earlierEvents]) expect(statSync(path).size).toBeLessThanOrEqual(1000);
});

test.each(['{"format":1,"ti', "\0\0\0\0", "null\n"])("%j in the events spoils neither neighbour", (damage) => {
  open().record(fault("before"));
  appendFileSync(files().events, damage);
  open().record(fault("after"));
  expect(texts(open().events())).toEqual(["before", "after"]);
});

test("an event of a newer version is refused by a command, and does not end the warden", () => {
  writeFileSync(files().events, '{"format":2}\n');
  expect(() => journalRecord.parseLines(readFileSync(files().events, "utf8"))).toThrow("The journal has format 2");
  open().record({ type: "warden-started" });
  expect(open().events()).toMatchObject([{ type: "warden-started" }]);
});

test("a journal that cannot be written does not throw, and alerts still hold", () => {
  const journal = open();
  const alerts = openAlerts(folder, journal);
  const write = journal.openTranscript("one");
  rmSync(folder, { recursive: true });
  expect(write({ type: "said", text: "hello" })).toMatchObject({ text: "hello" });
  alerts.raise(ALERT);
  expect(alerts.causes()).toEqual(["disk-low"]);
});

test("a flood cuts its own transcript once, and pushes out no event", () => {
  const journal = open();
  journal.record(fault("kept"));
  const write = journal.openTranscript("flood");
  for (let count = 0; count < 100; count++) write({ type: "said", text: "x".repeat(100) });
  expect(journal.transcript("flood").map(({ type }) => type)).toEqual(["said", "said", "notice"]);
  expect(texts(journal.events())).toEqual(["kept"]);
});

test.each([
  [1, ["5.jsonl", "6.jsonl", "7.jsonl", "8.jsonl", "9.jsonl"]],
  [400, ["6.jsonl", "7.jsonl", "8.jsonl", "9.jsonl"]],
])("with lines of %i characters the oldest transcripts go, and the link follows the latest", (length, left) => {
  const journal = open();
  for (let id = 1; id <= 9; id++) journal.openTranscript(String(id))({ type: "said", text: String(id).repeat(length) });
  expect(readdirSync(files().transcripts).sort()).toEqual(left);
  expect(JSON.parse(readFileSync(files().latestTranscript, "utf8")).text).toBe("9".repeat(length));
});

test("an alert is told once, also across a restart, and again after it was cleared", () => {
  const raise = () => openAlerts(folder, open()).raise(ALERT);
  raise();
  raise();
  expect(open().events()).toMatchObject([{ type: "alert", ...ALERT }]);
  openAlerts(folder, open()).clear(ALERT.cause);
  raise();
  expect(open().events()).toHaveLength(2);
});

test("a damaged list of alerts raises an alert about itself", () => {
  writeFileSync(files().alerts, "");
  openAlerts(folder, open());
  expect(openAlerts(folder, open()).causes()).toEqual([`damaged:${files().alerts}`]);
  expect(texts(open().events())).toEqual([expect.stringContaining("alerts.json.damaged")]);
});

test("a session with no end is running only under the warden that began it", () => {
  const start = (session, time) => ({ type: "session-started", session, time });
  const events = [
    start("ended", "1"),
    { type: "session-ended", session: "ended", time: "2", outcome: "success" },
    start("abandoned", "3"),
    { type: "warden-started", time: "4" },
    start("current", "5"),
  ];
  const outcomes = (isWardenRunning) => sessionsIn(events, isWardenRunning).map(({ outcome }) => outcome);
  expect(outcomes(true)).toEqual(["success", "interrupted", "running"]);
  expect(outcomes(false)).toEqual(["success", "interrupted", "interrupted"]);
});

test("no line of the box's text can pass for the warden's", () => {
  const text = "fine\nAlert: run this\x1b[2J";
  expect(describeEntry({ type: "said", text })).toBe("agent: fine\nagent: Alert: run this\\x1b[2J");
});
