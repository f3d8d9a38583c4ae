import { expect, test, vi } from "vitest";
import { fingerprintsOf, mask } from "../secrets/mask.ts";
import { AGENTS } from "./index.ts";

const SECRET = `made-up-${"s3cret".repeat(60)}`;
const fingerprints = fingerprintsOf([{ name: "TOKEN", value: SECRET, hosts: [], isMasked: true }]);
vi.mock("../secrets/summary.ts", () => ({ maskSecrets: (text) => mask(text, fingerprints) }));

const deny = (rule) => ({ file: "f", key: "permissions.deny", rule });
const call = { type: "tool_use", id: "1", name: "Bash", input: { command: `curl -u ${SECRET}` } };
const denial = { id: "1", refused_by: "rule", permission_decision: { decision: "reject" } };
const result = { type: "tool_result", tool_use_id: "1" };
const setting = `permission.bash "curl -u ${SECRET}" in opencode.json`;

test.each([
  [
    "claude",
    'permissions.deny "Bash(curl -u [secret TOKEN])" in f',
    [
      { type: "settings", settings: [deny(`Bash(curl -u ${SECRET})`), deny("Bash(rm *)")] },
      { type: "assistant", message: { content: [call] } },
      { type: "user", message: { content: [result] }, tool_result_meta: [denial] },
    ],
  ],
  [
    "opencode",
    'permission.bash "curl -u [secret TOKEN]" in opencode.json',
    [
      { type: "walledbox", report: { type: "rules", names: [setting] } },
      { type: "walledbox", report: { type: "restricted", setting, effect: "denied a call of Bash" } },
    ],
  ],
])("a secret in a permission rule of %s is masked, though it is longer than a name", (agent, masked, lines) => {
  const reported = [];
  const reader = AGENTS[agent].readSession(({ problem }) => problem && reported.push(problem.setting), {});
  for (const line of lines) reader.take(JSON.stringify(line));
  const findings = reader.finish(false);
  expect(reported).toEqual([masked]);
  // An alert is cleared when its setting is no longer among these.
  expect(findings.present).toContain(masked);
  expect(JSON.stringify(findings)).not.toContain("made-up");
});
