// A wave against the real queue. The test plays the runner, and a box in which every command succeeds.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runGraph } from "../box/step-graph.ts";
import { openJournal } from "../journal/journal.ts";
import { failed, inState, parked, revised } from "../tasks/transitions.ts";
import { openQueue } from "../tasks/warden/queue.ts";
import { cancelWaveTasks, openWaveTasks, releaseWaveTasks } from "./warden/wave-tasks.ts";
import { planWave } from "./wave.ts";

const ID = "20260101-000000-abcd";
const SPEC = { kind: "wave", numbers: [], parallel: 6, tries: 2, model: "m", criticModel: "c" };

function makeWave(count, stored = {}) {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [queue, journal] = [openQueue(folder, () => {}), openJournal(folder)];
  const taken = Array.from({ length: count }, (_, index) => ({ number: index + 1, title: "Broken", body: "" }));
  const results = { survey: { taken, left: [], base: "base", testCommand: "make test" }, ...stored };
  const [events, closed, stopping] = [[], [], new AbortController()];
  const context = {
    id: ID,
    caps: { memoryBytes: 2 ** 33, processes: 4096 },
    exec: async () => ({ code: 0, stdout: "", stderr: "" }),
    once: async (key, work) => (results[key] ??= await work()),
    stored: (key) => results[key],
    costUsd: () => 0,
    closeWorktree: async ({ branch }) => closed.push(branch),
    tasks: openWaveTasks({ warden: { journal }, queue, signal: stopping.signal }, ID, () => {}),
  };
  const verification = (result, more) => ({ time: "", commit: "c", result, output: "out", ...more });
  return {
    queue,
    journal,
    results,
    closed,
    stopping,
    plan: () => planWave(context, SPEC),
    run: (plan) => runGraph(plan.steps, { onEvent: (event) => events.push(event) }).then(() => plan.report()),
    shows: (event) => vi.waitFor(() => expect(events).toContainEqual(expect.objectContaining(event)), 20_000),
    pass: (id, commit = "c") =>
      queue.change(id, (task, now) => ({
        ...inState(task, "review", now),
        claim: "Done.",
        verification: verification("passed", { commit, review: "Sound." }),
      })),
    failTests: (id) =>
      queue.change(id, (task, now) => ({
        ...failed(task, { reason: "check", text: "" }, now),
        failedChecks: 2,
        verification: verification("failed", { exitCode: 1 }),
      })),
  };
}

test("each issue becomes one task, however often the wave is taken up, and is reported as its task ends", async () => {
  const wave = makeWave(3);
  await wave.plan();
  delete wave.results.tasks;
  const running = wave.run(await wave.plan());
  expect(wave.queue.rows().map(({ branch, limits }) => [branch, limits.maxChecks])).toEqual(
    [1, 2, 3].map((number) => [`wave/issue-${number}-abcd`, 2]),
  );

  await wave.shows({ id: "issue-1", detail: "t1: queued" });
  wave.queue.change("t1", (task) => ({ ...task, sessions: [{ id: "s", startedAt: "", costUsd: 0 }] }));
  wave.journal.openTranscript("s")({ type: "tool", name: "Bash", text: "ls" });
  await wave.shows({ id: "issue-1", detail: "Bash ls" });

  wave.pass("t1");
  await wave.shows({ id: "issue-1", detail: "passed" });
  wave.queue.change("t1", (task, now) => revised(task, "Again.", now));
  wave.failTests("t2");
  wave.queue.change("t3", (task, now) => parked(task, "Which one?", now));
  await wave.shows({ id: "deliver", detail: "t1: queued" });
  wave.pass("t1", "revised");
  expect((await running).json.issues).toMatchObject([
    { passed: true, tries: 1, commit: "revised", summary: "Done.", testOutput: "out", review: "Sound." },
    { passed: false, tries: 2, reason: "The tests failed (exit 1):\nout" },
    { passed: false, reason: expect.stringMatching(/task revise t3.*Which one\?/) },
  ]);
});

test("a wave that the release left half done keeps its fixes, and a try that its developer had finished", async () => {
  const fix = { issue: 1, title: "Broken", branch: "wave/issue-1-abcd", tries: 1, passed: true, commit: "old" };
  const wave = makeWave(3, {
    "fix 1": fix,
    "2 try 1 developer": { value: { summary: "First." } },
    "2 try 2 developer": { value: { summary: "Second." } },
  });
  const running = wave.run(await wave.plan());
  expect(wave.closed).toHaveLength(3);
  expect(wave.queue.rows().map(({ source }) => source.number)).toEqual([2, 3]);
  expect(wave.queue.get("t1")).toMatchObject({ claim: "Second.", failedChecks: 1 });
  for (const id of ["t1", "t2"]) wave.pass(id);
  expect(await running).toMatchObject({ isWhole: true, json: { issues: [fix, { tries: 2 }, { tries: 1 }] } });
});

test("cancelling spares a task that has its pull request, and only an ended wave lets go of its tasks", async () => {
  const { queue, plan, pass } = makeWave(3);
  await plan();
  for (const id of ["t1", "t2"]) pass(id);
  queue.change("t1", (task) => ({ ...task, pullRequest: { number: 9, url: "", branch: "", commit: "c" } }));
  cancelWaveTasks(queue, ID);
  expect(queue.rows().map(({ state }) => state)).toEqual(["review", "cancelled", "cancelled"]);
  releaseWaveTasks(queue, ID);
  expect(queue.get("t1").source.hasWaveEnded).toBeUndefined();
  releaseWaveTasks(queue, undefined);
  expect(queue.get("t1").source.hasWaveEnded).toBe(true);
});

test("a wave that is cancelled just before it adds its tasks adds none", async () => {
  const { queue, plan, stopping } = makeWave(2);
  const planning = plan();
  stopping.abort();
  await planning.catch(() => {});
  expect(queue.rows()).toEqual([]);
});
