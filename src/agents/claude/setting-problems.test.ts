import { expect, test } from "vitest";
import { isApproved } from "../../harness/hook/approval.ts";
import { describeSettingProblem } from "../../journal/describe.ts";
import { MAX_SETTING_PROBLEMS } from "../agent.ts";
import { watchSettings } from "./setting-problems.ts";
import { listSettings } from "./settings-files.ts";

function watch(settings, ...events) {
  const watcher = watchSettings(() => {});
  watcher.take({ type: "settings", settings: listSettings({ file: "f", text: JSON.stringify(settings) }) });
  for (const event of events.flat()) watcher.take(event);
  return watcher.finish(false);
}
const denial = (by, name, subject, reason = "") => [
  { type: "call", id: "1", call: { name, subject } },
  { type: "denied", id: "1", by, reason },
];

const deny = ["Bash(curl *)", "Bash(npm run *:prod)", "Read(./secrets/**)", "WebFetch(domain:a.test)", "mcp__db"];

test.each([
  ["Bash", "cd x && curl -s y", ["Bash(curl *)"]],
  ["Bash", "npm run deploy:prod", ["Bash(npm run *:prod)"]],
  ["Bash", "cat secrets/key", ["Read(./secrets/**)"]],
  ["Write", "/workspace/secrets/key", ["Read(./secrets/**)"]],
  ["WebFetch", "https://a.test/", ["WebFetch(domain:a.test)"]],
  ["mcp__db__drop", "", ["mcp__db"]],
  ["Bash", 'c"ur"l y', ["Bash(curl *)", "Bash(npm run *:prod)"]],
])("a denied %s of %j is put down to %j", (name, subject, rules) => {
  const { problems, isRestricted } = watch({ permissions: { deny } }, denial("rule", name, subject));
  expect(problems.map(({ setting }) => setting)).toEqual(rules.map((rule) => `permissions.deny "${rule}" in f`));
  expect(isRestricted).toBe(true);
});

test.each([
  ["the harness", denial("hook", "Bash", "git push", "hook error: walledbox harness: It needs a review.")],
  ["an audit's own rule", denial("rule", "Bash", "git push origin")],
  ["Claude Code's guard", denial("prompt", "Bash", "rm -rf /usr")],
])("a denial by %s is not blamed on the project", (_who, events) => {
  const settings = { permissions: { deny, ask: ["Bash(make:*)"] }, hooks: { PreToolUse: [] } };
  expect(watch(settings, events)).toMatchObject({ problems: [], isRestricted: false });
});

test("a denial by a hook that no settings file holds still counts", () => {
  expect(watch({}, denial("hook", "Bash", "make"))).toMatchObject({
    problems: [{ setting: expect.stringContaining("plugin") }],
    isRestricted: true,
  });
});

test("a flood of rules is cut short, and their names are safe to print", () => {
  const flood = Array.from({ length: 100 }, (_, index) => `Bash(\u001b[2J${index})`);
  const { problems } = watch({ permissions: { deny: flood } }, denial("rule", "Bash", "make"));
  expect(problems).toHaveLength(MAX_SETTING_PROBLEMS);
  expect(describeSettingProblem(problems[0])).toContain("Bash(\\x1b[2J0)");
});

test("no value of a variable, hook or helper leaves the box", () => {
  const text = JSON.stringify({ env: { A: "secret" }, hooks: { Stop: ["secret"] }, apiKeyHelper: "secret" });
  expect(listSettings({ file: "f", text })).toEqual(
    ["env.A", "hooks.Stop", "apiKeyHelper"].map((key) => ({ file: "f", key })),
  );
});

test.each([
  ["git commit -m x", "s", true],
  ["docker run --rm x", "s", true],
  ["git commit -m x", undefined, false],
  ["cd / && /bin/rm -rf usr", "s", false],
])("%j in the session %s is approved: %s", (command, WALLEDBOX_SESSION, expected) => {
  expect(isApproved({ input: { command } }, { WALLEDBOX_SESSION })).toBe(expected);
});
