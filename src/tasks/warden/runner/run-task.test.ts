import { expect, test } from "vitest";
import { withTask } from "../../../sessions/warden/loop/owner.ts";
import { retried, revised } from "../../transitions.ts";
import { rig, until } from "./test-rig.ts";

test("run takes the box at once, is held to its limits, and is given again when it is retried", async () => {
  const { add, reach, inSession, queue, runner, command, store, sessions } = rig({ plays: { t1: ["stay", "done"] } });
  add();
  await inSession("t1");
  command((state) => withTask(state, { id: "uuid", text: "By run.", givenAtMs: 0 }));
  expect(runner.takeRunTask({})).toBe("t2");
  await until(() => expect(sessions()).toBe("t1 work"));
  await reach("queued", "running");
  queue.change("t2", (task, now) => ({ ...task, limits: { until: now.toISOString() } }));
  await reach("review", "deadline");
  expect(store.get().task).toBeUndefined();
  queue.change("t2", (task, now) => ({ ...retried(task, now), limits: {} }));
  await until(() => expect(store.get().task).toMatchObject({ id: "uuid", text: "By run." }));
});

test("a task that an older warden left is listed, goes to review when done, and a comment opens it again", async () => {
  const { reach, queue, command, store, box } = rig({ state: { task: { id: "old", text: "Old.", givenAtMs: 0 } } });
  await until(() => expect(box.endRun).toBeDefined());
  await reach("running");
  command((state) => ({ ...state, task: { ...state.task, done: { summary: "All done.", isSeen: false } } }));
  box.endRun();
  await reach("review");
  expect(queue.get("t1")).toMatchObject({ claim: "All done.", verification: { result: "not-checked" } });
  queue.change("t1", (task, now) => revised(task, "One more thing.", now));
  await reach("running");
  expect(store.get().messages).toMatchObject([{ text: "One more thing." }]);
});
