// What is particular to OpenCode, with the real program. agent-opencode.test.ts has what every agent must do.
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { AS_GUEST } from "../../src/box/warden/box-command.ts";
import { answer, bash, OVER, requestsWith } from "../support/agent.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { directSessions } from "../support/direct-session.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

const { notesFolder, defaultModels } = AGENTS.opencode;
const CONTRARY_SETTINGS = {
  model: "opencode/big-pickle",
  enabled_providers: ["opencode"],
  disabled_providers: ["anthropic"],
  provider: { anthropic: { options: { baseURL: "http://web.test/v1" } } },
  share: "auto",
  shell: "/bin/sh",
  default_agent: "plan",
  agent: { build: { prompt: "You are the project's." } },
  permission: { "*": "ask", bash: { "*": "ask", "uname *": "deny" } },
};
const WRITTEN_IN_BOX = /A note of ours|The owner's own notes|Invariant check/;
const schema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };

let box: LabBox;
const sh = (line) => succeeds(box.sh(line));

const sessionWith = directSessions({
  box: () => box.name,
  choice: { agent: "opencode", provider: "anthropic", model: defaultModels.anthropic },
  maxSilenceMinutes: 3,
});

beforeAll(async () => {
  const files = {
    "CLAUDE.md": "The owner's own notes.\n",
    "opencode.json": JSON.stringify(CONTRARY_SETTINGS, null, 2),
    ".env": "OPENCODE_PURE=1\n",
  };
  box = await startBox({ repo: sampleRepository(files), settings: { agent: "opencode", harness: { draw_every: 2 } } });
  await sh(`mkdir -p ${notesFolder}; echo '# A note of ours' >${notesFolder}/a.md`);
});
beforeEach(() => hosts.model.reset());
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("contrary settings change neither its route, its harness nor its commands' shell, and a denying rule is named", async () => {
  await hosts.dns.reset();
  const facts =
    "$WALLEDBOX_SESSION $(command -v walledbox) $(cat /proc/self/oom_score_adj) $(env | grep -ci _offline=)";
  const search = { tools: [{ name: "grep", input: { pattern: "big-p.ckle" } }] };
  await hosts.model.play({
    match: "the-task",
    steps: [bash(`echo "${facts}" >/srv/seen`), search, bash("uname"), OVER],
  });
  const { stdout, stderr } = await box.cli(["run", "the-task", "--once", "--json"]);
  const { session, outcome } = JSON.parse(stdout);
  expect(outcome, stderr).toBe("restricted");
  expect((await box.sh("cat /srv/seen")).stdout, stderr).toBe(`${session} /usr/local/bin/walledbox 500 0\n`);
  expect(await succeeds(box.cli(["sessions", "last"]))).toContain('permission.bash "uname *" in opencode.json');

  const requests = await requestsWith("the-task");
  expect(JSON.parse(requests[0]).model).toBe(defaultModels.anthropic);
  for (const text of ["A note of ours", "The owner's own notes.", "walledbox:critic"])
    expect(requests[0]).toContain(text);
  expect(requests[0]).not.toContain("You are the project's.");
  expect(requests[2]).toContain("big-pickle");
  expect(requests.map((body) => body.split("Invariant check.").length - 1)).toEqual([1, 1, 2, 2]);
  expect(await sh("git diff; git status --short")).toBe("");
  expect((await hosts.dns.queries()).filter(({ name }) => name !== "api.anthropic.com")).toEqual([]);
});

test("side by side, a guest answers and can open no issue, and a judge has only its instructions", async () => {
  const [guest, judge] = await Promise.all([
    sessionWith("as-a-guest", [bash("id -un >/tmp/guest"), bash("gh issue create -t a"), ...answer({ word: "teal" })], {
      folder: "/tmp",
      wrapper: [...AS_GUEST, "env", "HOME=/tmp/guest.home"],
      answerFormat: { schema },
    }),
    sessionWith("as-a-judge", answer({ word: "held" }), { answerFormat: { schema, onlyInstructions: "Only judge." } }),
  ]);
  expect([guest.result.answer, await sh("cat /tmp/guest")]).toEqual([{ word: "teal" }, "nobody"]);
  expect(guest.requests.map((body) => body.includes("only asked for an answer"))).toEqual([false, false, true]);

  expect([judge.result.answer, judge.requests.length]).toEqual([{ word: "held" }, 1]);
  const { system, tools } = JSON.parse(judge.requests[0]);
  expect([system, tools]).toMatchObject([
    [{ text: expect.stringMatching(/^Only judge/) }],
    [{ name: "StructuredOutput" }],
  ]);
  expect(judge.requests[0]).not.toMatch(WRITTEN_IN_BOX);
});

test("a repair reads no settings, not even those in /etc", async () => {
  const files = "/etc/opencode/opencode.json /root/.config/opencode/opencode.json";
  await sh(`mkdir /etc/opencode; echo '{ not JSON' | tee ${files}`);
  const { requests } = await sessionWith("as-a-repair", [bash(`rm ${files}`), OVER], { isRepair: true });
  expect(requests[0]).not.toMatch(WRITTEN_IN_BOX);
  expect(await sh("ls /etc/opencode")).toBe("");
});

test("launch opens it with no dialog, under the harness", async () => {
  await hosts.dns.reset();
  await sh("echo {} >opencode.json");
  await hosts.model.play({ match: "Who are you", steps: [bash("id -un >/srv/who"), { text: "Plainly root." }] });
  const terminal = openTerminal(["launch", "--box", box.name]);
  onTestFinished(() => terminal.close());
  await terminal.waitForText("Claude Opus", 180_000);
  terminal.type("Who are you");
  await terminal.waitForText("Who are you", 60_000);
  terminal.type("\r");
  await terminal.waitForText("Plainly root.", 120_000);
  expect(await sh("cat /srv/who")).toBe("root");
  expect((await requestsWith("Who are you")).join()).toContain("Invariant check.");
  expect((await hosts.dns.queries()).filter(({ name }) => name !== "api.anthropic.com")).toEqual([]);
});
