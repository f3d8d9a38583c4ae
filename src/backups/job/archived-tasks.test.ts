import { createReadStream, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeHome, sh } from "../../checkout/test-rig.ts";
import { tarEntries } from "../../lib/tar-entries.ts";
import { newTask } from "../../tasks/new-task.ts";
import { isTaskRecord, receiveTasks } from "./archived-tasks.ts";

test("an archive's tasks are parsed, and none of them starts by itself", async () => {
  const home = makeHome("mkdir -p journal/tasks new; echo '{}' >journal/loop.json; echo junk >journal/tasks/t9.json");
  const sessions = ["../../secret", "s1"].map((id) => ({ id, startedAt: "then", costUsd: 1 }));
  const given = [
    { state: "review" },
    { state: "running", sessions },
    { state: "running", source: { type: "run", loopTask: "x" } },
  ];
  for (const [at, rest] of given.entries()) {
    const task = newTask({ text: "x", source: { type: "owner" } }, `t${at + 1}`, at, new Date());
    writeFileSync(`${home}/journal/tasks/${task.id}.json`, JSON.stringify({ ...task, ...rest }));
  }
  sh(home, "tar -cf archive.tar journal");
  const take = receiveTasks(`${home}/new`);
  for await (const entry of tarEntries(createReadStream(`${home}/archive.tar`)))
    if (isTaskRecord(entry)) await take(entry);

  const read = (path: string) => JSON.parse(readFileSync(`${home}/new/${path}`, "utf8"));
  const tasks = readdirSync(`${home}/new/tasks`).map((name) => read(`tasks/${name}`));
  expect(tasks.map(({ state }) => state)).toEqual(["review", "queued", "cancelled"]);
  expect(tasks[1].sessions).toMatchObject([{ id: "s1", outcome: "interrupted" }]);
  expect(read("loop.json").isPaused).toBe(true);
});

test("a task that the runner would queue again pauses the box too", async () => {
  const home = makeHome("mkdir -p journal/tasks new");
  const task = newTask({ text: "x", source: { type: "owner" }, after: "t1" }, "t2", 2, new Date());
  const failed = { ...task, state: "failed", ending: { reason: "dependency", text: "" } };
  writeFileSync(`${home}/journal/tasks/t2.json`, JSON.stringify(failed));
  sh(home, "tar -cf archive.tar journal");
  const take = receiveTasks(`${home}/new`);
  for await (const entry of tarEntries(createReadStream(`${home}/archive.tar`)))
    if (isTaskRecord(entry)) await take(entry);
  expect(JSON.parse(readFileSync(`${home}/new/loop.json`, "utf8")).isPaused).toBe(true);
});
