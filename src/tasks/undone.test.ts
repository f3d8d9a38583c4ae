import { expect, test } from "vitest";
import { newTask } from "./new-task.ts";
import { taskSchema } from "./task.ts";
import { retried } from "./transitions.ts";
import { afterRewind, broughtBack, expectedCommit, undone, withSavedWork } from "./undone.ts";

const now = new Date();
const verification = { time: "", commit: "checked", result: "passed", output: "" };
const task = (state, rest = {}) => ({
  ...newTask({ text: "x", source: { type: "owner" } }, "t1", 1, now),
  ...{ state, baseCommit: "base", verification, claim: "Done" },
  ...rest,
});
const stored = (value) => taskSchema.parse(JSON.parse(JSON.stringify(value)));
const [GONE, THERE] = [false, true].map((has) => ({ hasBranch: has, hasCommit: has, hasWorktree: false }));

test.each([
  ["review", {}, "review"],
  ["accepted", {}, "accepted"],
  ["verifying", {}, "queued"],
  ["waiting", { question: "Which?" }, "waiting"],
  ["failed", { ending: { reason: "budget", text: "Spent." } }, "failed"],
])("a task that was %s is cancelled, and comes back as it stood", (state, rest, back) => {
  const ended = stored(undone(undone(task(state, rest), "You undid it.", now), "Again.", now));
  expect(ended).toMatchObject({ state: "cancelled", ending: { reason: "undone", text: "You undid it." } });
  const again = stored(broughtBack(ended, now));
  expect([again.state, again.question, again.ending]).toEqual([back, rest.question, rest.ending]);
});

test("a task in review goes with its work, and returns with it", () => {
  expect(afterRewind(task("review"), THERE, "An undo", now)).toEqual(task("review"));
  const gone = stored(afterRewind(task("review"), GONE, "An undo", now));
  expect([gone.state, gone.baseCommit, expectedCommit(gone)]).toEqual(["cancelled", undefined, "checked"]);
  expect(afterRewind(gone, GONE, "An undo", now)).toEqual(gone);
  expect(afterRewind(gone, THERE, "An undo", now)).toMatchObject({ state: "review", baseCommit: "base" });
  expect(afterRewind(retried(gone, now), THERE, "An undo", now).state).toBe("queued");
});

test("no task starts because its branch came back, and no claim outlives its work", () => {
  const ended = withSavedWork(undone(task("running"), "You undid it.", now), "work");
  expect(afterRewind(ended, THERE, "A restore", now).state).toBe("cancelled");
  expect(afterRewind(task("queued"), GONE, "A restore", now)).toMatchObject({ state: "queued", claim: undefined });
  expect(afterRewind(task("accepted"), GONE, "A restore", now)).toEqual(task("accepted"));
});

test.each([task("failed"), task("waiting"), withSavedWork(undone(task("running"), "You undid it.", now), "work")])(
  "a $state task forgets where it began while its branch is gone, and no longer",
  (before) => {
    const gone = stored(afterRewind(before, GONE, "A restore", now));
    expect([gone.state, gone.baseCommit]).toEqual([before.state, undefined]);
    const back = afterRewind(afterRewind(gone, GONE, "A restore", now), THERE, "A restore", now);
    expect([back.state, back.baseCommit]).toEqual([before.state, "base"]);
  },
);
