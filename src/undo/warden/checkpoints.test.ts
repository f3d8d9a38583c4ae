import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { createCheckpoints } from "./checkpoints.ts";

const NEVER_MS = 600_000;
const work = (id: string) => ({ id, kind: "work" as const });
const GOES_ON = new AbortController().signal;

/** `syncs` has the orders of each sync. `block` takes the mirror's turn until its result is called. */
function rig(times = {}, copy = async () => true) {
  const syncs: string[] = [];
  const inTurn = pLimit(1);
  const sync = (whenDue) =>
    inTurn(async () => {
      syncs.push((await whenDue()).map(({ at, id }) => `${at} ${id}`).join(", "));
      return copy();
    });
  function block() {
    const held = new AbortController();
    void inTurn(() => new Promise((resolve) => held.signal.addEventListener("abort", resolve)));
    return async () => {
      await nextTurn();
      held.abort();
      await inTurn(() => {});
    };
  }
  const waits = { takeWithinMs: NEVER_MS, reportEndWithinMs: NEVER_MS, nextSessionWithinMs: NEVER_MS, ...times };
  return { syncs, block, ...createCheckpoints({ sync, isChanging: () => false }, waits) };
}

test("one sync ends a session of the loop and begins the next", async () => {
  const { syncs, beforeSession, afterSession } = rig();
  expect(await beforeSession(work("1"), GOES_ON)).toBeUndefined();
  void afterSession(work("1"));
  await nextTurn();
  await beforeSession({ id: "2", kind: "once" }, GOES_ON);
  await afterSession({ id: "2", kind: "once" });
  expect(syncs).toEqual(["before 1", "after 1, before 2", "after 2"]);
});

test("a session whose checkpoint fails goes on, and is told why", async () => {
  const { beforeSession } = rig({}, () => Promise.reject(new Error("The disk is full.")));
  expect(await beforeSession(work("1"), GOES_ON)).toMatch(/^No checkpoint was taken.* The disk is full\.$/);
});

test("behind a slow sync, sessions go on, nothing piles up, and no checkpoint is taken late", async () => {
  const { syncs, block, beforeSession, afterSession } = rig({ takeWithinMs: 1 });
  const release = block();
  for (const id of ["1", "2", "3"]) {
    expect(await beforeSession(work(id), GOES_ON)).toContain("The mirror took more than");
    void afterSession(work(id));
  }
  await release();
  expect(syncs).toEqual(["after 3"]);
});

test("a session that is interrupted does not wait for its checkpoint", async () => {
  const { block, beforeSession } = rig();
  const [release, session] = [block(), new AbortController()];
  const taking = beforeSession(work("1"), session.signal);
  session.abort();
  expect(await taking).toBeUndefined();
  await release();
});
