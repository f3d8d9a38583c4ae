import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CHECKOUT } from "../../layout.ts";
import { scratchFolder } from "../../support/lab.ts";
import { type Figure, median } from "../figure.ts";

const ROUNDS = 40;

const bash = { tool_name: "Bash", tool_input: { command: "git add -A && npm test | tail -n 20" } };
const EVENTS = {
  SessionStart: { source: "startup" },
  UserPromptSubmit: {},
  PreToolUse: bash,
  PostToolBatch: { tool_calls: [{ ...bash, tool_response: "ok" }] },
  SubagentStart: { agent_id: "a", agent_type: "walledbox:analyzer" },
  SubagentStop: { agent_id: "a", agent_type: "walledbox:analyzer" },
};

export async function measure(): Promise<Figure[]> {
  const env = { PATH: process.env.PATH, WALLEDBOX_HOME: scratchFolder() };
  function milliseconds(args: string[], input = ""): number {
    const beganAtMs = performance.now();
    execFileSync(process.execPath, args, { input, env });
    return performance.now() - beganAtMs;
  }
  const ratios = Object.entries(EVENTS).map(([event, fields]) => {
    const input = JSON.stringify({ hook_event_name: event, session_id: "bench", cwd: CHECKOUT, ...fields });
    // In turns, so that a machine that slows down slows both.
    const pairs = Array.from(
      { length: ROUNDS },
      () => milliseconds([join(CHECKOUT, "plugin/dist/hook.cjs"), event], input) / milliseconds(["-e", "0"]),
    );
    return { event, ratio: median(pairs) };
  });
  const detail = ratios.map(({ event, ratio }) => `${event} ${ratio.toFixed(2)}`).join(", ");
  return [
    {
      name: "hookVsNode",
      value: Math.max(...ratios.map(({ ratio }) => ratio)),
      atMost: 1.3,
      about: "the slowest hook, beside `node -e 0`",
      detail,
    },
  ];
}
