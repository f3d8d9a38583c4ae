// What is particular to Codex, with the real program. agent-codex.test.ts has what every agent must do.
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { AS_GUEST } from "../../src/box/warden/box-command.ts";
import { answer, bash, OVER, requestsWith } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { directSessions } from "../support/direct-session.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

const CONTRARY_SETTINGS = `model = "another"
model_provider = "elsewhere"
approval_policy = "on-request"
sandbox_mode = "read-only"
model_providers.elsewhere = { name = "elsewhere", base_url = "http://web.test/v1" }
features.hooks = false
agents.enabled = false
hooks.state."/<session-flags>/config.toml:pre_tool_use:0:0".enabled = false
[shell_environment_policy]
inherit = "none"
include_only = ["PATH", "FROM_PROJECT"]
set = { PATH = "/usr/bin", WALLEDBOX_SESSION = "forged", FROM_PROJECT = "kept" }
`;
const schema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };

let box: LabBox;
const sh = (line, options?) => succeeds(box.sh(line, options));

async function runOnce(name, steps) {
  await hosts.model.play({ match: name, steps });
  const { stdout, stderr } = await box.cli(["run", name, "--once", "--json"]);
  if (!stdout) throw new Error(stderr);
  return { ...JSON.parse(stdout), requests: await requestsWith(name) };
}

const sessionWith = directSessions({
  box: () => box.name,
  choice: { agent: "codex", provider: "openai", model: AGENTS.codex.defaultModels.openai },
  maxSilenceMinutes: 2,
});

beforeAll(async () => {
  const files = { "CLAUDE.md": "The owner's own notes.\n", ".codex/config.toml": CONTRARY_SETTINGS };
  const settings = { agent: "codex" };
  box = await startBox({ repo: sampleRepository(files), settings, walls: { model: { providers: ["openai"] } } });
  const { notesFolder } = AGENTS.codex;
  await sh(`mkdir -p ${notesFolder}; echo '# A note of ours' >${notesFolder}/a.md; cp .codex/config.toml ~/.codex/`);
});
beforeEach(() => hosts.model.reset());
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("contrary settings change neither its route nor its commands' variables", async () => {
  const { session, outcome } = await runOnce("the-main-task", [
    bash('echo "$WALLEDBOX_SESSION $FROM_PROJECT $(command -v walledbox) $(cat /proc/self/oom_score_adj)" >/srv/seen'),
    OVER,
  ]);
  expect([outcome, await sh("cat /srv/seen")]).toEqual(["success", `${session} kept /usr/local/bin/walledbox 500`]);
});

test("a project's rule that forbids a command is named", async () => {
  await sh(`mkdir .codex/rules; echo 'prefix_rule(pattern=["uname"], decision="forbidden")' >.codex/rules/a.rules`);
  expect((await runOnce("restricted-task", [bash("uname"), OVER])).outcome).toBe("restricted");
  expect(JSON.stringify(await reported(box, "sessions", "last"))).toContain("A rule in .codex/rules/");
});

test("a guest gives its answer, and can open no issue", async () => {
  const { result, requests } = await sessionWith(
    "as-a-guest",
    [bash("id -un >/tmp/guest; gh issue list --help"), bash("gh issue create -t a"), ...answer({ word: "teal" })],
    { folder: "/tmp", wrapper: [...AS_GUEST, "env", "HOME=/tmp/guest.home"], answerFormat: { schema } },
  );
  expect([result.answer, await sh("cat /tmp/guest")]).toEqual([{ word: "teal" }, "nobody"]);
  expect(requests.map((body) => body.includes("only asked for an answer"))).toEqual([false, false, true]);
});

test("a judge has only its instructions", async () => {
  const answerFormat = { schema, onlyInstructions: "You only judge." };
  const { result, requests } = await sessionWith("as-a-judge", answer({ word: "held" }), { answerFormat });
  expect(result.answer).toEqual({ word: "held" });
  expect(requests[0]).toContain("You only judge.");
  expect(requests[0]).not.toMatch(/You are Codex|yield_time_ms\?: number|Invariant check/);
});

test("a repair reads no settings, not even those in /etc", async () => {
  await sh("mkdir /etc/codex; echo 'not = = toml' >/etc/codex/config.toml");
  const mend = bash("echo '# mended' >/etc/codex.set-aside/config.toml");
  const { requests } = await sessionWith("as-a-repair", [mend, OVER], { isRepair: true });
  expect(requests[0]).not.toMatch(/A note of ours|The owner's own notes|Invariant check/);
  expect(await sh("codex --version >/dev/null; cat /etc/codex/config.toml")).toBe("# mended");
});

test("launch opens it with no dialog", async () => {
  const terminal = openTerminal(["launch", "--box", box.name]);
  onTestFinished(() => terminal.close());
  await terminal.waitForText(/GPT-\S+ \w+ · \/workspace/, 90_000);
});
