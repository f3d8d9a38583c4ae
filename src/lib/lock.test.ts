import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { withLock } from "./lock.ts";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("holders of one key take turns, even after one throws", async () => {
  const folder = scratch();
  const order = [];
  const hold = (name) =>
    withLock(folder, "key", async () => {
      order.push(`${name} in`);
      await setImmediate();
      order.push(`${name} out`);
      throw new Error(name);
    });
  await Promise.allSettled([hold("a"), hold("b")]);
  expect(order).toEqual(["a in", "a out", "b in", "b out"]);
});

test("a lock whose holder died is taken over", async () => {
  const folder = scratch();
  await withLock(folder, "key", async () => {});
  writeFileSync(join(folder, readdirSync(folder)[0], String(spawnSync("true").pid)), "");
  expect(await withLock(folder, "key", async () => "held")).toBe("held");
});
