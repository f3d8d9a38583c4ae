import { beforeEach, expect, test, vi } from "vitest";
import { runTask } from "../../backups/control/run-task.ts";
import { makeHome } from "../../checkout/test-rig.ts";
import { afterRewind } from "../../tasks/undone.ts";
import { openQueue } from "../../tasks/warden/queue.ts";
import { describeElsewhere } from "../cli/describe-tasks.ts";
import { bringBackTask, undoTask } from "./tasks.ts";

vi.mock("../../backups/control/run-task.ts", () => ({ runTask: vi.fn() }));
vi.mock("../../backups/warden/backups.ts", () => ({
  copyToMirror: async () => {},
  mirrorNow: async () => {},
  refuseWhilePending: () => {},
}));

const [BASE, TIP] = ["a", "b"].map((digit) => digit.repeat(40));
const PLAN = { tip: TIP, saved: TIP, commits: { count: 0, newest: [] }, files: [], hasMoreFiles: false, alsoOn: [] };
const jobs = () => runTask.mock.calls.map(([, { type }]) => type);
beforeEach(() => void runTask.mockReset().mockResolvedValue(PLAN));

function rig() {
  const queue = openQueue(makeHome(""), () => {});
  function given(state) {
    const [{ id }] = queue.add([{ text: "Do it", source: { type: "owner" }, branch: "shared" }]);
    const verification = { time: "", commit: TIP, result: "passed", output: "" };
    return queue.change(id, (task) => ({ ...task, state, baseCommit: BASE, verification })).id;
  }
  return { queue, given, context: { queue: () => queue, progress() {}, journal: { record() {} } } };
}

test("a branch is not moved under an unfinished task that has gone on from it", async () => {
  const { queue, given, context } = rig();
  const [first, second] = [given("failed"), given("review")];
  await expect(undoTask(context, first)).rejects.toThrow(`The unfinished task ${second} has the same branch`);
  expect([jobs(), queue.get(first).state]).toEqual([[], "failed"]);

  const elsewhere = { list: { tasks: queue.rows() }, isPushed: false, checkouts: [] };
  expect(describeElsewhere(queue.get(second), PLAN, elsewhere).join()).toMatch(/same branch.*: t1\./);
  await undoTask(context, second);
  const third = given("queued");
  await expect(bringBackTask(context, second)).rejects.toThrow(`The unfinished task ${third} has the same branch`);
});

test("a task's work comes back after a restore has removed its branch", async () => {
  const { queue, given, context } = rig();
  const id = given("review");
  const gone = { hasBranch: false, hasCommit: false, hasWorktree: false };
  queue.change(id, (task, now) => afterRewind(task, gone, "A restore", now));
  await bringBackTask(context, id);
  expect([jobs(), queue.get(id)]).toMatchObject([["bring-back-task"], { state: "review", baseCommit: BASE }]);
});
