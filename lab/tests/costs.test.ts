// What the owner is told of a session that is cut short: its outcome, its commits and its cost.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { PATHS } from "../../src/box/paths.ts";
import { readLoopState } from "../../src/journal/cli/read-journal.ts";
import { MODEL_KEY } from "../settings.ts";
import { bash, harm, requestsWith, waitForLoop } from "../support/agent.ts";
import { engine, reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, restart, succeeds, walledbox } from "../support/run.ts";
import { avoidMidnight, waitFor } from "../support/wait.ts";

const DOLLAR = { usage: { output_tokens: 100_000 } };
const commit = (subject) => `git commit -q --allow-empty -m ${subject}`;
let box: LabBox;

beforeAll(async () => {
  box = await startBox({
    repo: sampleRepository(),
    // The loop's next session stays out of the way.
    walls: { model: { prices: { "claude-lab": { input: 0.000001, output: 10 } } }, sessions: { rest_seconds: 3600 } },
    settings: { model: "claude-lab" },
  });
});
afterAll(async () => {
  await succeeds(walledbox(["release"]));
  await hosts.model.reset();
  await box?.destroy();
});

/** Resolves once a session has spent a dollar on running `line`, and its next request is in flight. */
async function sessionInFlight(task: string, line: string): Promise<void> {
  await hosts.model.reset();
  await hosts.model.play({ steps: [{ ...bash(`${line}; echo ran-$((6 * 7))`), ...DOLLAR }, { hang: true }] });
  await succeeds(box.cli(["run", task]));
  await waitFor("the second request", async () => (await requestsWith("ran-42")).length > 0, 120_000);
}

const lastSession = async () => (await reported(box, "sessions")).sessions.at(-1);
const subjects = ({ commits }) => commits.map(({ subject }) => subject).sort();

async function expectInterrupted(committed: string[]): Promise<void> {
  await waitForLoop(box, "the session to be closed", ({ running }) => !running);
  const session = await lastSession();
  expect([session.outcome, subjects(session)], session.summary).toEqual(["interrupted", committed]);
  expect(session.costUsd).toBeGreaterThanOrEqual(1);
  expect((await readLoopState(engine, box.name)).counts.failures).toBe(0);
}

test("after a kill in mid-session, status, sessions and the ledger agree, and again after a start", async () => {
  await avoidMidnight(3);
  await hosts.model.play({ steps: [{ text: "Hello.", usage: { output_tokens: 50_000 } }] });
  await succeeds(box.sh("claude --print --model claude-lab 'Say hello' </dev/null"));
  await sessionInFlight("killed", commit("before-kill"));
  await succeeds(walledbox(["kill"]));

  const ledger = await engine.box(box.name).gate.readFile(`${PATHS.ledger}/spend.jsonl`);
  const usd = JSON.parse(ledger.trim().split("\n").at(-1)).microUsd / 1e6;
  expect(usd).toBeGreaterThanOrEqual(1.5);
  async function expectAgreement() {
    const [status, { sessions, spending }] = [await reported(box, "status"), await reported(box, "sessions")];
    expect([status.lastDay.costUsd, status.spending.todayUsd, spending.lastDayUsd]).toEqual([usd, usd, usd]);
    expect(spending.outsideSessionsUsd).toBeCloseTo(0.5, 2);
    expect(sessions).toMatchObject([{ outcome: "interrupted" }]);
    expect(sessions[0].costUsd + spending.outsideSessionsUsd).toBeCloseTo(usd, 6);
    const text = await succeeds(box.cli(["status"]));
    expect(text).toMatch(new RegExp(`^Spend +\\$${usd.toFixed(2)} `, "m"));
    expect(text).toContain(`$${usd.toFixed(2)} spent ($0.50 of it outside sessions)`);
    return { status, session: sessions[0] };
  }
  expect((await expectAgreement()).session.areCommitsUnknown).toBe(true);

  await succeeds(walledbox(["release"]));
  await succeeds(box.cli(["start"]));
  await expectInterrupted(["before-kill"]);
  const { status, session } = await expectAgreement();
  expect(status.logins.spend.usd).toBe(usd);
  expect(await succeeds(box.cli(["logs"]))).toContain(`interrupted, 1 commit, $${session.costUsd.toFixed(2)}`);
});

// An engine that goes down ends its containers in any order. Here the warden outlives the box and the gate, and the
// box cannot say what was committed.
test("a session whose box ends before its warden is interrupted, with its commits and its cost", async () => {
  onTestFinished(() => waitFor("git to be back", () => succeeds(box.sh("mv /usr/bin/git.away /usr/bin/git; echo ok"))));
  const inWorktree = `git worktree add -q --detach /tmp/other; cd /tmp/other; ${commit("in-worktree")}`;
  const detached = `git checkout -q --detach; ${commit("detached")}; git checkout -q main`;
  await sessionInFlight("crashed", `${detached}; ${inWorktree}; ${harm("mv /usr/bin/git /usr/bin/git.away")}`);
  await succeeds(docker(["kill", box.container(), box.container("gate")]));
  await expectInterrupted(["detached", "in-worktree"]);
});

test("so is one whose engine restarts", async () => {
  await sessionInFlight("restarted", commit("before-restart"));
  await restart("engine");
  await expectInterrupted(["before-restart"]);
});

test("a stopped box has the commits and the cost of its last session, on a subscription too", async () => {
  onTestFinished(async () => void (await succeeds(walledbox(["login", "model"], { input: MODEL_KEY }))));
  await hosts.model.reset();
  await succeeds(walledbox(["login", "model"], { input: "sk-ant-oat01-made-up-subscription" }));
  await sessionInFlight("stopped", commit("before-stop"));
  await succeeds(box.cli(["stop"]));
  const session = await lastSession();
  // The warden has only seconds to count them. On a busy machine it must say that it could not.
  const committed = session.areCommitsUnknown ? [] : ["before-stop"];
  expect([session.outcome, subjects(session)]).toEqual(["interrupted", committed]);
  expect(session.costUsd).toBeGreaterThanOrEqual(1);
  expect(await succeeds(box.cli(["status"]))).toMatch(/^Spend +\$[\d.]+ at API prices today/m);
  await succeeds(box.cli(["start"]));
  await expectInterrupted(["before-stop"]);
});
