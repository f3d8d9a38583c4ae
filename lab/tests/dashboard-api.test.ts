// The dashboard's API beside the commands, in the states that are hard to see from its page.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { startDashboardApi } from "../support/dashboard-api.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const PATIENCE_MS = 90_000;
let busy: LabBox;
let other: LabBox;
let api;
let heard;
let once;

const shown = (box) => heard.overview?.boxes.find(({ name }) => name === box.name);
const becomes = (box, workState) =>
  waitFor(
    `${box.name} to be ${workState}`,
    () => shown(box)?.workState === workState && !shown(box).isLoading && shown(box),
    PATIENCE_MS,
  ).catch((error) => Promise.reject(new Error(`${error.message}\n${JSON.stringify(heard.overview)}`)));
async function bothSay(box, workState) {
  await becomes(box, workState);
  const status = await reported(box, "status");
  expect(status.workState).toBe(workState);
  // The dashboard may have looked while only some of the containers had stopped.
  await waitFor(`the dashboard to show ${box.name} as ${status.state}`, () => shown(box).state === status.state);
  return status;
}

beforeAll(async () => {
  busy = await startBox({ repo: sampleRepository() });
  other = await startBox({ repo: sampleRepository() });
  api = await startDashboardApi();
  heard = await api.listen();
});
afterAll(async () => {
  api?.close();
  await hosts.model.reset();
  await walledbox(["release"]);
  await Promise.all([busy?.destroy(), other?.destroy()]);
});

test("during `run --once` a box is working on that task, and its transcript is announced as it grows", async () => {
  await bothSay(busy, "idle");
  const first = { ...bash("until test -e /tmp/go; do sleep 0.2; done"), usage: { output_tokens: 40_000 } };
  await hosts.model.play({ match: "Count the sheep", steps: [first, { hang: true }] });
  once = busy.cli(["run", "Count the sheep", "--once"]);
  await bothSay(busy, "working");
  await waitFor("its cost", () => shown(busy).spend.lastDayUsd > 0 && shown(busy).sessions[0], PATIENCE_MS);
  expect(shown(busy).task).toEqual({ id: null, title: "Count the sheep" });

  const query = { box: busy.name, session: shown(busy).sessions[0].id };
  const last = async () => (await api.view("transcript", { ...query, from: -1 })).entries[0];
  await waitFor("the call", async () => (await last()).type === "tool");
  const { total } = await api.view("transcript", query);
  heard.events.length = 0;
  await succeeds(busy.sh("touch /tmp/go"));
  await waitFor("the result", async () => {
    if (!heard.events.some(({ box, views }) => box === busy.name && views.includes("transcript"))) return false;
    return (await api.view("transcript", { ...query, from: total })).entries[0]?.type === "tool-result";
  });
});

test("a warden that does not answer makes its box unknown, interrupts no session, and delays no other box", async () => {
  // Its container stays up, with the one process in it standing still.
  const signal = (name) => succeeds(docker(["kill", `--signal=${name}`, busy.container("warden")]));
  await signal("STOP");
  onTestFinished(() => signal("CONT").then(() => {}));
  const [status] = await Promise.all([reported(busy, "status"), becomes(busy, "unknown")]);
  expect(status).toMatchObject({ workState: "unknown", cutShortSession: null });
  expect((await api.view("sessions", { box: busy.name })).sessions).toMatchObject([{ outcome: "running" }]);

  await api.act("pause", { box: other.name });
  await bothSay(other, "paused");
  await api.act("resume", { box: other.name });
  await becomes(other, "idle");
  expect(shown(busy).workState).toBe("unknown");
});

test("a box that is stopped in mid-session is stopped, and has what it spent", async () => {
  await becomes(busy, "working");
  await succeeds(busy.cli(["stop"]));
  await once;
  await waitFor("it to stop", () => shown(busy).state === "stopped");
  const { spending } = await bothSay(busy, "stopped");
  expect(spending.lastDayUsd).toBeGreaterThan(0.5);
  const start = `\`walledbox start --box ${busy.name}\``;
  expect(shown(busy)).toMatchObject({
    spend: { lastDayUsd: spending.lastDayUsd },
    sessions: [],
    task: null,
    next: expect.stringContaining(start),
  });
  const box = busy.name;
  expect((await api.view("sessions", { box })).sessions).toEqual((await reported(busy, "sessions")).sessions);
  const { byHour } = await api.view("spending", { box });
  expect(byHour.values.reduce((sum, usd) => sum + usd)).toBeCloseTo(spending.lastDayUsd, 6);
  await expect(api.act("pause", { box })).rejects.toThrow(start);
  for (const view of ["tasks", "inbox", "network", "storage", "snapshots"]) await api.view(view, { box });
});

test("a task's long question is whole, and its review has the diff that the command gives", async () => {
  const box = other.name;
  const question = `Which of these?\n${"- one more choice\n".repeat(60)}Or none?`;
  await hosts.model.play({
    match: "Pick a colour",
    steps: [bash(`walledbox ask --blocking '${question}'`), { text: "I have asked." }],
  });
  const [{ id }] = (await api.act("add-tasks", { box, request: { from: { texts: ["Pick a colour"] }, check: "" } }))
    .tasks;
  await bothSay(other, "waiting for you");
  const asked = await waitFor("the question", () => heard.overview.waiting.find(({ type }) => type === "question"));
  expect(asked).toMatchObject({ box, text: question, task: { id }, isBlocking: true });

  const work = "echo teal >colour.txt && git add . && git commit -m Teal && walledbox done 'It is teal.'";
  await hosts.model.play({ match: "Take teal", steps: [bash(work), { text: "Done." }] });
  await api.act("tell", { box, text: "Take teal", ...asked.replyTo });
  await waitFor("the review", () => heard.overview.waiting.some(({ type }) => type === "review"), PATIENCE_MS);
  const diff = await api.view("diff", { box, of: id });
  expect(diff).toMatchObject({ cut: null, parts: [{ files: [{ patch: expect.stringContaining("+teal") }] }] });
  expect(diff.parts).toEqual((await reported(other, "diff", id)).parts);
  await expect(api.view("diff", { box, of: "HEAD" })).rejects.toThrow("404");
  await expect(api.view("transcript", { box, session: "../events" })).rejects.toThrow("404");
  await expect(api.view("tasks", { box: "no-such-box" })).rejects.toThrow("404");
});

test("the notice of a kill lasts as long as the kill switch is on, and no longer", async () => {
  await api.act("kill", {});
  expect(await succeeds(docker(["ps", "--quiet"]))).toBe("");
  await waitFor("the notice", () => heard.overview.killed);
  await bothSay(other, "stopped");
  await succeeds(walledbox(["release"]));
  await waitFor("it to go", () => heard.overview.killed === null);
});
