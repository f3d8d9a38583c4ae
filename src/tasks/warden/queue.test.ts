import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { journalFiles } from "../../journal/files.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { newTask } from "../new-task.ts";
import { taskBatchRecord } from "./batch.ts";
import { openQueue } from "./queue.ts";

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a task that the disk refused is written once there is room, with no further change", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const folder = scratchFolder();
  const queue = openQueue(folder, () => {});
  rmSync(journalFiles(folder).tasks, { recursive: true });
  writeFileSync(journalFiles(folder).tasks, "");
  queue.add([{ text: "Do it.", source: { type: "owner" } }]);
  expect(queue.isSaved()).toBe(false);

  rmSync(journalFiles(folder).tasks);
  mkdirSync(journalFiles(folder).tasks);
  vi.advanceTimersByTime(60_000);
  expect(openQueue(folder, () => {}).rows()).toMatchObject([{ id: "t1" }]);
});

test("a task of a batch outlasts a crash in the middle of writing its own file", async () => {
  const folder = scratchFolder();
  const files = journalFiles(folder);
  const tasks = [1, 2].map((number) =>
    newTask({ text: "Do it.", source: { type: "owner" } }, `t${number}`, number, new Date()),
  );
  saveRecord(taskBatchRecord, files.taskBatch, { tasks });
  mkdirSync(files.tasks);
  writeFileSync(`${files.task("t1")}.2864434397`, '{"format":');

  await openQueue(folder, () => {}).filed();
  expect(openQueue(folder, () => {}).rows()).toMatchObject([{ id: "t1" }, { id: "t2" }]);
});
