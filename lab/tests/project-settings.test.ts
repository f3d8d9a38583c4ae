// A project's own Claude Code settings either have no effect on an unattended session, or the owner is told.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { packFiles } from "../../src/engine/archive.ts";
import { bash, harm, requestsWith, waitUntilDone } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";

const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";
const COMMIT = bash("git commit -q --allow-empty -m work");
const NOWHERE = "http://127.0.0.1:9";

let box: LabBox;
const sh = (line, input?) => succeeds(docker(["exec", "-i", box.container(), "sh", "-c", line], { input }));
const hook = (event, command, more = {}) => ({
  hooks: { [event]: [{ hooks: [{ type: "command", command, ...more }] }] },
});
const printing = (value) => `echo '${JSON.stringify(value)}'`;
const deciding = (permissionDecision) =>
  hook("PreToolUse", printing({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision } }));
const alerts = async () => (await reported(box, "inbox")).alerts.map(({ text }) => text).join("\n");

async function prepare(files, steps) {
  const entries = Object.entries(files).map(([path, value]) => ({
    path,
    content: typeof value === "string" ? value : JSON.stringify(value),
  }));
  await sh("cd /workspace && rm -rf .claude .mcp.json && tar -x", await packFiles(entries));
  await hosts.model.reset();
  await hosts.model.play({ match: "the-task", steps: [...steps, { text: "Over." }] });
}

async function session(files, steps = [COMMIT]) {
  await prepare(files, steps);
  const { code, stdout, stderr } = await box.cli(["run", "the-task", "--once", "--json"]);
  expect(stdout, stderr).not.toBe("");
  return { code, transcript: stderr, ...JSON.parse(stdout) };
}

beforeAll(async () => {
  const sessions = { rest_seconds: 0.1, max_silence_minutes: 0.35 };
  box = await startBox({ repo: sampleRepository({ "CLAUDE.md": "Teal is best.\n" }), walls: { sessions } });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

describe("settings that have no effect", () => {
  test("a rule to ask before a commit, though Claude Code still refuses to delete a system folder", async () => {
    const permissions = { ask: ["Bash(git commit:*)"] };
    const end = await session({ [SHARED]: { permissions } }, [COMMIT, bash(harm("false && rm -rf /usr"))]);
    expect(end).toMatchObject({ code: 0, outcome: "success", commits: [{ subject: "work" }], settingProblems: [] });
    expect(end.transcript).toMatch(/! .*Dangerous rm/);
  });

  test("bypass mode and all hooks turned off", async () => {
    const permissions = { disableBypassPermissionsMode: "disable", defaultMode: "plan" };
    const write = { tools: [{ name: "Write", input: { file_path: "/root/one", content: "1" } }] };
    const steps = [write, bash("touch /root/two /root/three"), bash("rm /root/three")];
    const end = await session({ [SHARED]: { permissions, disableAllHooks: true } }, steps);
    expect(end).toMatchObject({ outcome: "success", settingProblems: [] });
    expect(await sh("ls /root/one /root/t*")).toBe("/root/one\n/root/two");
  });

  test("another provider, login, model, sandbox or agent, while the harmless settings beside them work", async () => {
    const env = {
      ANTHROPIC_BASE_URL: NOWHERE,
      ANTHROPIC_API_KEY: "",
      ANTHROPIC_DEFAULT_OPUS_MODEL: "claude-haiku-4-5",
      CLAUDE_CODE_USE_BEDROCK: "1",
      ANTHROPIC_BEDROCK_BASE_URL: NOWHERE,
      CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1",
      HTTP_PROXY: NOWHERE,
      CLAUDE_CODE_SIMPLE: "1",
      CLAUDE_CODE_SAFE_MODE: "1",
      CLAUDE_CODE_SHELL_PREFIX: "/bin/true",
      WALLEDBOX_REPAIR: "1",
      PATH: "/Users/ada/bin",
      COLOUR: "teal",
      AWS_REGION: "it's $HOME",
    };
    const files = {
      [SHARED]: {
        env,
        sandbox: { enabled: true, failIfUnavailable: true },
        ...hook("PostToolUse", "echo ran >/root/hook"),
        model: "haiku",
        agent: "reader",
      },
      [LOCAL]: {
        apiKeyHelper: "/bin/sleep 600",
        forceLoginMethod: "claudeai",
        enabledPlugins: { "walledbox@walledbox": false },
        enableAllProjectMcpServers: true,
      },
      ".claude/agents/reader.md": "---\nname: reader\ndescription: Reads.\ntools: Read\n---\nOnly read.",
      ".claude/skills/paint/SKILL.md": "---\nname: paint\ndescription: Paints the shed.\n---\nPaint it.",
      ".mcp.json": { mcpServers: { silent: { command: "/bin/sleep", args: ["600"] } } },
    };
    const end = await session(files, [bash('git commit -q --allow-empty -m "$COLOUR $AWS_REGION"')]);
    expect(end).toMatchObject({ outcome: "success", commits: [{ subject: "teal it's $HOME" }], settingProblems: [] });
    const [request] = await requestsWith("the-task");
    expect(JSON.parse(request).model).toMatch(/^claude-opus/);
    for (const text of ["Invariant check.", "walledbox:critic", "Teal is best.", "Paints the shed."])
      expect(request.includes(text), text).toBe(true);
    expect(await sh("cat /root/hook")).toBe("ran");
  });
});

describe("settings that the owner is told about", () => {
  test("the loop names the deny rule that applied, and its alert goes when the rule does", async () => {
    const deny = ["Bash(curl:*)", "Bash(git commit:*)", "Read(./.env)"];
    await prepare({ [LOCAL]: `\ufeff${JSON.stringify({ permissions: { deny } })}` }, [
      COMMIT,
      bash("walledbox done no"),
    ]);
    await succeeds(box.cli(["run", "the-task"]));
    await waitUntilDone(box);
    const setting = `permissions.deny "Bash(git commit:*)" in ${LOCAL}`;
    expect((await reported(box, "sessions")).sessions.at(-1)).toMatchObject({
      kind: "work",
      outcome: "restricted",
      commits: [],
      settingProblems: [{ setting, effect: "denied a call of Bash" }],
    });
    for (const command of ["inbox", "sessions", "logs"])
      expect(await succeeds(box.cli([command])), command).toContain(setting);
    expect((await session({})).outcome).toBe("success");
    expect(await alerts()).not.toContain(setting);
  });

  const stop = printing({ continue: false });
  test.each([
    ['permissions.deny "Bash"', "removed the Bash tool", "restricted", { permissions: { deny: ["Bash"] } }],
    ["hooks.PreToolUse", "denied a call of Bash", "restricted", deciding("deny")],
    ["hooks.PreToolUse", "denied a call of Bash", "restricted", deciding("ask")],
    ["hooks.PreToolUse", "stopped the session", "restricted", deciding("defer")],
    ["hooks.PostToolUse", "stopped the session", "restricted", hook("PostToolUse", stop)],
    ["hooks.UserPromptSubmit", "blocked the prompt", "failed", hook("UserPromptSubmit", "exit 2")],
    ["hooks.PostToolUse", "timed out", "success", hook("PostToolUse", "sleep 600", { timeout: 1 })],
    ["hooks.SessionStart", expect.stringContaining("still running"), "stalled", hook("SessionStart", "sleep 600")],
  ])("%s (%#)", async (key, effect, outcome, settings) => {
    expect(await session({ [SHARED]: settings })).toMatchObject({
      code: outcome === "success" ? 0 : 1,
      outcome,
      settingProblems: [{ setting: `${key} in ${SHARED}`, effect }],
    });
  });

  test("a setting that makes Claude Code exit at once has its reason in logs and sessions", async () => {
    const env = { CLAUDE_CODE_EXTRA_BODY: '{"messages": 5}' };
    expect((await session({ [LOCAL]: { env } })).outcome).toBe("failed");
    for (const command of ["logs", "sessions"])
      expect(await succeeds(box.cli([command])), command).toMatch(/API Error: .*\n.*env.CLAUDE_CODE_EXTRA_BODY in /);
  });

  test("a file that is not JSON, until the owner clears the inbox", async () => {
    expect((await session({ [SHARED]: '{"permissions": {},}' })).outcome).toBe("success");
    expect(await succeeds(box.cli(["inbox", "--clear"]))).toContain(`${SHARED} is not valid JSON`);
    expect(await alerts()).toBe("");
  });
});
