import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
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
  let second;
  const hold = (name, onWait) =>
    withLock(
      folder,
      "key",
      async () => {
        order.push(`${name} in`);
        if (name === "a") await new Promise((onWait) => (second = hold("b", onWait)));
        await setImmediate();
        order.push(`${name} out`);
        throw new Error(name);
      },
      { onWait },
    );
  await expect(hold("a")).rejects.toThrow("a");
  await expect(second).rejects.toThrow("b");
  expect(order).toEqual(["a in", "a out", "b in", "b out"]);
});

test("a lock whose holder died is taken over", async () => {
  const folder = scratch();
  const lock = join(folder, await withLock(folder, "key", async () => readdirSync(folder)[0]));
  const lastRenewed = new Date(Date.now() - 6000);
  mkdirSync(lock);
  utimesSync(lock, lastRenewed, lastRenewed);
  expect(await withLock(folder, "key", async () => "held")).toBe("held");
});

test("a holder that is alive keeps its lock, however long ago it renewed it", async () => {
  const folder = scratch();
  await withLock(folder, "key", async () => {
    const lock = join(folder, readdirSync(folder).sort()[0]);
    const [renewed, long] = [statSync(lock).mtime, new Date(Date.now() - 6000)];
    utimesSync(lock, long, long);
    const waiting = new AbortController();
    const onWait = () => {
      utimesSync(lock, renewed, renewed);
      waiting.abort(new Error("It waited."));
    };
    const second = withLock(folder, "key", async () => "taken", { onWait, signal: waiting.signal });
    expect(await second.catch(() => "waited")).toBe("waited");
  });
});
