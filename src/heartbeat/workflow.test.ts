// The gate's real publisher and the workflow's real script, on either side of the lab's GitHub.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { createGithub } from "../../lab/hosts/github/index.ts";
import { SAMPLE } from "../../lab/hosts/github/sample.ts";
import { stepOf } from "../../lab/workflow.ts";
import { publishBeat } from "./gate/publish-beat.ts";
import { heartbeatWorkflow } from "./workflow.ts";

const HOUR = 3600_000;
const BOT = "github-actions[bot]";
const WATCH = { box: "kit", mention: "ada", silentHours: 2, undeliveredHours: 12 };
const ISSUES = `/repos/${SAMPLE.repository}/issues`;
const ago = (hours) => new Date(Date.now() - hours * HOUR).toISOString();

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "heartbeat-"));
  const { handle, control } = createGithub({ folder });
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const api = `http://127.0.0.1:${server.address().port}`;
  control.grant("bot", { repositories: [SAMPLE.repository], account: BOT });
  const call = async (method, path, body, token = SAMPLE.token) => {
    const headers = { authorization: `Bearer ${token}` };
    const reply = await fetch(api + path, { method, headers, body: JSON.stringify(body) });
    return { status: reply.status, json: await reply.json() };
  };
  const { script, env } = stepOf(heartbeatWorkflow(WATCH), "bot");
  writeFileSync(join(folder, "step"), script);
  const issues = () => control.repository(SAMPLE.repository).issues;
  return {
    control,
    call,
    issues,
    async beat(changes = {}, box = "kit") {
      const healthy = { format: 1, time: ago(0), state: "working", stateSince: ago(50), activeSince: ago(50) };
      const rest = { lastSessionAt: ago(0), lastDeliveryAt: ago(1), testAt: null };
      const receipt = await publishBeat(call, SAMPLE.repository, box, { ...healthy, ...rest, ...changes });
      expect(receipt.outcome).toBe("sent");
    },
    /** Runs the workflow, and gives the causes whose issues are then open. */
    async watch(changes = {}) {
      const runner = { GITHUB_API_URL: api, GITHUB_REPOSITORY: SAMPLE.repository };
      await promisify(execFile)(process.execPath, [join(folder, "step")], { env: { ...env, ...runner, ...changes } });
      const open = issues().filter(({ state, user }) => state === "OPEN" && user.login === BOT);
      return open.flatMap(({ body }) => /^<!-- walledbox heartbeat kit (\w+)/.exec(body)?.[1] ?? []);
    },
  };
}

const quiet = { lastSessionAt: ago(40), lastDeliveryAt: null };

it.each([
  ["all is well", {}, 1.9, []],
  ["beats have ceased", {}, 2.1, ["silent"]],
  ["beats have ceased, and their clock was ahead", { time: ago(-99), lastSessionAt: ago(-99) }, 2.1, ["silent"]],
  ["beats have ceased after the task was finished", { state: "done" }, 2.1, ["silent"]],
  ["sessions have ceased", { lastSessionAt: ago(3) }, 0, ["silent"]],
  ["sessions never began", { state: "no-task", lastSessionAt: null }, 0, ["silent"]],
  ["the loop waits for the owner", { ...quiet, state: "parked" }, 0, ["silent"]],
  ["the beat is of a later format", { format: 2 }, 0, ["silent"]],
  ["the beat has text for a time", { lastSessionAt: "@everyone" }, 0, ["silent"]],
  ["nothing is delivered", { lastDeliveryAt: ago(13) }, 0, ["undelivered"]],
  ["nothing was ever delivered", { lastDeliveryAt: null }, 0, ["undelivered"]],
  ["the work has only just begun", { ...quiet, stateSince: ago(1), activeSince: ago(1) }, 0, []],
  ["the box was stopped a month ago", { ...quiet, state: "stopped" }, 720, []],
  ["the task is finished", { ...quiet, state: "done" }, 0, []],
  ["the agent is paused", { ...quiet, state: "paused" }, 0, []],
  ["the loop waits for a limit", { ...quiet, state: "waiting" }, 0, []],
])("when %s", async (_, changes, hoursLater, causes) => {
  const { control, beat, watch } = await setUp();
  await beat(changes);
  control.setClock(hoursLater * HOUR);
  expect(await watch()).toEqual(causes);
});

it("keeps one issue for a cause: opens it, reopens it, closes it on recovery and uses it again", async () => {
  const { control, call, beat, watch, issues } = await setUp();
  await beat({}, "another");
  expect(await watch()).toEqual(["silent"]);
  expect(await watch()).toEqual(["silent"]);
  expect(issues()).toMatchObject([{ body: expect.stringContaining("@ada No beat has ever come"), comments: [] }]);

  await call("PATCH", `${ISSUES}/1`, { state: "closed" });
  expect(await watch()).toEqual(["silent"]);
  await beat();
  expect(await watch()).toEqual([]);
  control.setClock(3 * HOUR);
  expect(await watch()).toEqual(["silent"]);
  expect(issues()).toHaveLength(1);
  expect(issues()[0].comments.map(({ body }) => body.slice(0, 27))).toEqual([
    "@ada No beat has ever come.",
    "@ada No beat has come since",
  ]);
});

it("does not call a box that fell silent, or waits, one that delivers again", async () => {
  const { control, beat, watch } = await setUp();
  await beat({ lastDeliveryAt: null });
  expect(await watch()).toEqual(["undelivered"]);
  control.setClock(3 * HOUR);
  expect(await watch()).toEqual(["undelivered", "silent"]);
  await beat({ lastDeliveryAt: null, state: "waiting" });
  expect(await watch()).toEqual(["undelivered"]);
  await beat();
  expect(await watch()).toEqual([]);
});

it("trusts no copy of its issue, and finds its own on a later page", async () => {
  const { control, call, beat, watch, issues } = await setUp();
  const copy = { title: "Silent", body: "<!-- walledbox heartbeat kit silent -->\n\nNo beat has ever come." };
  await call("POST", ISSUES, copy);
  for (let count = 0; count < 100; count++) await call("POST", ISSUES, { ...copy, body: `> ${copy.body}` }, "bot");
  expect(await watch()).toEqual(["silent"]);
  await beat();
  control.reset();
  expect(await watch()).toEqual([]);
  const writes = control.requests().filter(({ method }) => method !== "GET");
  expect(writes.map(({ url }) => url)).toEqual([`${ISSUES}/102`]);
  expect(issues()[0]).toMatchObject({ ...copy, state: "OPEN", comments: [] });
});

it("tells of each test once", async () => {
  const { beat, watch, issues } = await setUp();
  await beat({ testAt: ago(1) });
  expect([await watch(), await watch(), await watch()]).toEqual([["test"], [], []]);
  await beat({ testAt: ago(0) });
  expect(await watch()).toEqual(["test"]);
  expect(issues()).toMatchObject([{ comments: [{ body: expect.stringMatching(/^@ada .*heartbeat test/) }] }]);
});

it("fails, and closes nothing, when it cannot look", async () => {
  const { control, watch, issues } = await setUp();
  await watch();
  await expect(watch({ SILENT_HOURS: "two" })).rejects.toThrow("SILENT_HOURS must be a number");
  control.revoke("bot");
  await expect(watch()).rejects.toThrow("GitHub answered 401");
  expect(issues()).toMatchObject([{ state: "OPEN" }]);
});

it("uses no action, and lets no name write into the workflow", () => {
  const workflow = heartbeatWorkflow({ ...WATCH, box: `a" \${{ secrets.KEY }} #: é` });
  expect(stepOf(workflow, "bot").env.BOX).toMatch(/^a-secrets-key_[0-9a-f]{12}$/);
  expect(workflow).not.toMatch(/uses:|secrets\.KEY|require\(|import\(/);
  expect(() => heartbeatWorkflow({ ...WATCH, mention: 'a"\nb' })).toThrow("not a name");
});
