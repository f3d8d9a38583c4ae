// What every agent must do, in a real box and by the commands that users type. Each agent-*.test.ts runs it on one.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import type { AgentId } from "../../src/agents/settings.ts";
import { LABELS } from "../../src/box/names.ts";
import type { SessionRecord } from "../../src/journal/sessions.ts";
import type { Step } from "../../src/scripted-model/script.ts";
import { readTask } from "../../src/tasks/cli/read-tasks.ts";
import { SAMPLE } from "../hosts/github/sample.ts";
import { PROVIDER_LOGINS } from "../settings.ts";
import { bash, hold, OVER, requestsWith, waitForLoop, waitUntilDone } from "./agent.ts";
import { engine, printedBy, reported } from "./backups.ts";
import { type LabBox, startBox } from "./box.ts";
import { hosts } from "./hosts.ts";
import { docker, succeeds, walledbox } from "./run.ts";
import { avoidMidnight, waitFor } from "./wait.ts";

type Subject = {
  agent: AgentId;
  provider: keyof typeof PROVIDER_LOGINS;
  /** Where its requests must arrive, as a host and a path. */
  endpoint: string;
  /** Other arguments of `start`. */
  flags?: string[];
  /** A file of settings that keeps it from working. */
  badSettings: { path: string; content: string };
};

const PATIENCE_MS = 150_000;
/** Each client heeds one of these, and so gives up in seconds and not minutes. */
const NO_WAITING = { "x-should-retry": "false", "retry-after-ms": "1" };

let box: LabBox;
let idleProcesses: string[];

const cli = (...args: string[]) => succeeds(box.cli(args));
const sh = (line: string) => printedBy(box, line);
const sessions = async (): Promise<SessionRecord[]> => (await reported(box, "sessions")).sessions;
const branches = async () => (await hosts.github.repository(SAMPLE.repository)).refs;

const untilHeld = (name: string) => waitFor(name, () => sh(`ls /srv/${name}`), PATIENCE_MS);

async function processes(): Promise<string[]> {
  const lines = (await sh("exec ps -eo stat=,args=")).split("\n");
  return lines.filter((line) => !line.startsWith("Z")).map((line) => line.replace(/^\S+\s+/, ""));
}

/** The warden's own short commands come and go, so this waits for a moment without them. */
function expectNothingLeft(): Promise<void> {
  const added = async () => (await processes()).filter((line) => !idleProcesses.includes(line));
  return expect.poll(added, { timeout: 20_000, interval: 250 }).toEqual([]);
}

/** Scripts a task, and gives its text. */
async function scripted(name: string, steps: Step[]): Promise<string> {
  await hosts.model.play({ match: `[${name}]`, steps });
  return `Do [${name}].`;
}

async function runOnce(name: string, steps: Step[]) {
  const { code, stdout, stderr } = await box.cli(["run", await scripted(name, steps), "--once", "--json"]);
  if (!stdout) throw new Error(stderr);
  await expectNothingLeft();
  return { code, stderr, ...JSON.parse(stdout), requests: await requestsWith(`[${name}]`) };
}

function testWork({ agent, endpoint, badSettings }: Subject): void {
  test("a task is committed and pushed, through a cut stream, with the harness and a transcript", async () => {
    await cli("memory", "add", "about-me", "Prefers teal.");
    const commit = bash(`echo ${box.name} >>work; git add work; git commit -qm 'Add work'; echo made-$((6 * 7))`);
    const text = await scripted("task", [
      { cut: true, times: 1, ...commit },
      { text: "I will commit.", ...commit },
      bash("walledbox done 'Added work.'"),
      OVER,
    ]);
    // The branch is named after the text, and GitHub still has those of earlier boxes.
    const { id } = await reported(box, "task", "add", `${box.name}: ${text}`);
    const read = () => readTask(engine, box.name, id);
    await waitFor("the task to end", async () => /review|failed/.test((await read()).state), PATIENCE_MS);
    await waitFor("its pull request", async () => (await read()).pullRequest, 60_000);
    const task = await read();
    expect(task).toMatchObject({ state: "review", claim: "Added work." });
    expect(await sh(`git -C /workspace show ${task.branch}:work`)).toBe(box.name);
    expect((await branches())[`refs/heads/${task.branch}`]).toBe(
      await sh(`git -C /workspace rev-parse ${task.branch}`),
    );

    const sent = (await hosts.model.requests()).filter(({ body }) => body.includes("[task]"));
    expect(new Set(sent.map(({ headers, url }) => headers.host + url.replace(/\?.*/, "")))).toEqual(
      new Set([endpoint]),
    );
    // One for each of the three replies, and one for the stream that was cut.
    expect(sent.length).toBeGreaterThanOrEqual(4);
    expect(sent[0]?.body).toContain("Invariant check.");
    expect(sent[0]?.body).toContain("Prefers teal.");

    const session = await reported(box, "sessions", "last");
    expect(session).toMatchObject({ agent, outcome: "success", summary: "Over.", commits: [{ subject: "Add work" }] });
    expect(session.costUsd).toBeGreaterThan(0);
    expect(await cli("sessions", "last")).toMatch(/I will commit\..*git add work.*made-42.*Over\./s);
    await expectNothingLeft();
  });

  test("a question reaches the inbox, the answer reaches the running session, and its processes end with it", async () => {
    const detached = "setsid nohup env -i sleep 7000 </dev/null >/dev/null 2>&1 &";
    const steps = [
      bash(`${detached} walledbox ask 'Which colour?'; ${hold("asked")}`),
      bash("walledbox done 'It is mauve.'"),
      OVER,
    ];
    await cli("run", await scripted("ask", steps));
    await untilHeld("asked");
    expect(await processes()).toContain("sleep 7000");
    await waitForLoop(box, "the warden to fetch the question", ({ questions }) => questions.length > 0);
    const { questions } = await reported(box, "inbox");
    expect(questions).toMatchObject([{ text: "Which colour?" }]);
    await cli("tell", "--answer", String(questions[0].id), "Make it mauve.");
    await sh("touch /srv/asked.go");
    await waitUntilDone(box);
    expect((await requestsWith("[ask]")).map((body) => body.includes("Make it mauve."))).toEqual([false, true, true]);
    expect(await reported(box, "inbox")).toMatchObject({ done: "It is mauve.", questions: [] });
    await expectNothingLeft();
  });

  test("a hook blocks a push until the critic has approved the commit", async () => {
    await hosts.model.play({ match: "review-this", steps: [{ text: "It is sound.\nVERDICT: APPROVE" }] });
    const critic = { subagent_type: "walledbox:critic", description: "Review", prompt: "review-this" };
    const { outcome, requests } = await runOnce("push", [
      bash("git switch -qc work && git commit -q --allow-empty -m Reviewed"),
      bash(`git push origin HEAD:refs/heads/${box.name}-early`),
      { tools: [{ name: "Agent", input: critic }] },
      bash(`git push origin HEAD:refs/heads/${box.name}-approved`),
      OVER,
    ]);
    expect(requests[2]).toContain("needs the critic's approval");
    const pushed = Object.keys(await branches()).filter((ref) => ref.startsWith(`refs/heads/${box.name}-`));
    expect([outcome, pushed]).toEqual(["success", [`refs/heads/${box.name}-approved`]]);
  });

  test("settings that break every session are mended by a repair session, which ignores them", async () => {
    // The loop rests between these five sessions.
    await box.installWalls({ sessions: { rest_seconds: 0.1 } });
    const { path, content } = badSettings;
    await succeeds(box.sh(`install -D -m 644 /dev/stdin ${path}`, { input: content }));
    onTestFinished(async () => void (await sh(`rm -f ${path}`)));
    const earlier = (await sessions()).length;
    const text = await scripted("mended", [bash("walledbox done Mended"), OVER]);
    await hosts.model.play({ match: "# Repair this box", steps: [bash(`rm ${path}`), OVER] });
    await cli("run", text);
    await waitUntilDone(box, 2 * PATIENCE_MS);
    expect((await sessions()).slice(earlier).map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual([
      ...Array(3).fill("work failed"),
      "repair success",
      "work success",
    ]);
  });
}

function testFaults({ provider }: Subject): void {
  test("a 429 is a reason to back off", async () => {
    const error = { status: 429, type: "rate_limit_error", message: "Slow down.", headers: NO_WAITING };
    expect(await runOnce("busy", [{ error }])).toMatchObject({ code: 1, outcome: "back-off" });
  });

  test("so are streams that all end early", async () => {
    const { outcome, requests } = await runOnce("early", [{ endEarly: true, text: "Half", headers: NO_WAITING }]);
    expect(outcome).toBe("back-off");
    expect(requests.length).toBeLessThan(20);
  });

  test("a 401 needs a login", async () => {
    const error = { status: 401, type: "authentication_error", message: "The key is wrong.", headers: NO_WAITING };
    const session = await runOnce("refused", [{ error }]);
    const { flags, key } = PROVIDER_LOGINS[provider];
    await succeeds(walledbox(["login", "model", ...flags], { input: key }));
    expect(session).toMatchObject({ code: 1, outcome: "needs-login" });
    expect(session.stderr).toContain(["walledbox login model", ...flags.slice(0, 2)].join(" "));
  });

  test("the cap stops a session before its next request", async () => {
    await avoidMidnight(1);
    const session = await runOnce("costly", [{ ...bash("true"), usage: { output_tokens: 50_000_000 } }, OVER]);
    expect([session.outcome, session.requests.length]).toEqual(["out-of-money", 1]);
    expect(session.summary).toContain("daily spending cap");
    expect(session.costUsd).toBeGreaterThan(50);
  });
}

function testEndings(): void {
  // The cap has been reached. The limit on silence comes last, because an agent's start counts toward it.
  beforeAll(() => box.installWalls({ model: { daily_cap_usd: "off" }, sessions: { max_silence_minutes: 0.6 } }));

  test("a model that hangs stalls the session", async () => {
    const { outcome, requests } = await runOnce("hang", [{ hang: true }]);
    expect([outcome, requests.length]).toEqual(["stalled", 1]);
  });

  test("pause ends a session with the command that it is running, and kill ends the box", async () => {
    await cli("run", await scripted("endless", [bash(hold("endless")), OVER]));
    await untilHeld("endless");
    await cli("pause");
    await waitForLoop(box, "the session to end", ({ running }) => !running);
    await expectNothingLeft();

    await sh("rm /srv/endless");
    await cli("resume");
    await untilHeld("endless");
    await succeeds(walledbox(["kill"]));
    expect(await succeeds(docker(["ps", "--quiet", `--filter=label=${LABELS.box}=${box.name}`]))).toBe("");
    expect((await sessions()).slice(-2)).toMatchObject([{ outcome: "interrupted" }, { outcome: "interrupted" }]);
  });
}

/** The tests share one box, and run in this order. */
export function testAgent(subject: Subject): void {
  const { agent, flags = [] } = subject;
  beforeAll(async () => {
    box = await startBox({ repo: `https://github.com/${SAMPLE.repository}`, flags: ["--agent", agent, ...flags] });
    idleProcesses = await processes();
  });
  beforeEach(async () => {
    await hosts.model.reset();
    onTestFailed(async () => console.error((await box.cli(["logs", "-n", "25"])).stdout));
  });
  afterAll(async () => {
    await succeeds(walledbox(["release"]));
    await hosts.model.reset();
    await box?.destroy();
  });

  describe("work", () => testWork(subject));
  describe("faults of the model", () => testFaults(subject));
  describe("ending a session", testEndings);
}
