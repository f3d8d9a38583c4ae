// The harness, the owner's messages and walledbox's notes all reach Codex through its hooks.
import { type Caller, hookCommand, TOOLS_VARIABLE } from "../../harness/hook-command.ts";
import { listSubagents } from "../../harness/subagents.ts";
import type { HarnessBundle, SetupFile } from "../agent.ts";
import { type Config, tomlValue } from "./config-flags.ts";

export const NOTES_FOLDER = "/root/.codex/notes";

const CALLER: Caller = { canAsk: false, loadsMemory: false, instructionFiles: ["AGENTS.md", "AGENTS.override.md"] };

/** Codex reads no folder of notes. A repair, and a session with no prompt but its instructions, get none. */
const READ_NOTES = `[ -n "$WALLEDBOX_REPAIR" ] || [ "$${TOOLS_VARIABLE}" = none ] || cat ${NOTES_FOLDER}/*.md 2>/dev/null || true`;

/** Codex would otherwise put a long text in a file, and show the model only its ends. */
const inFull = (hook: Config): Config => ({ ...hook, additionalContextLimit: 0 });

/** The name by which the user's config.toml could switch one of these hooks off. */
const stateKey = (event: string, index: number) =>
  `/<session-flags>/config.toml:${event.replace(/\B[A-Z]/g, "_$&").toLowerCase()}:0:${index}`;

export function hookConfig(hasHarness: boolean): Config {
  const hook = (event: string) => hookCommand(event, CALLER);
  const withContext = (event: string) => inFull(hook(event));
  const notes = inFull({ type: "command", command: READ_NOTES, timeout: 10 });
  const guard = hook("PreToolUse");
  const byEvent: Record<string, Config[]> = {
    SessionStart: hasHarness ? [withContext("SessionStart"), notes] : [notes],
    PreToolUse: [hasHarness ? guard : { ...guard, command: `[ -z "$${TOOLS_VARIABLE}" ] || ${guard.command}` }],
    PostToolUse: [withContext("PostToolUse")],
    ...(hasHarness && {
      UserPromptSubmit: [withContext("UserPromptSubmit")],
      SubagentStart: [withContext("SubagentStart")],
      SubagentStop: [hook("SubagentStop")],
    }),
  };
  const events = Object.entries(byEvent).map(([event, hooks]) => [`hooks.${event}`, [{ hooks }]]);
  const switches = Object.entries(byEvent).flatMap(([event, hooks]) =>
    hooks.map((_, index) => [stateKey(event, index), { enabled: true }]),
  );
  return { "features.hooks": true, "hooks.state": Object.fromEntries(switches), ...Object.fromEntries(events) };
}

/** Each of the harness's roles is a type of subagent, with a file of its own. */
export function roleSetup(harness: HarnessBundle): { config: Config; files: SetupFile[] } {
  const roles = listSubagents(harness.files).map((role, index) => ({
    ...role,
    path: `${harness.folder}/codex/role-${index}.toml`,
  }));
  const types = roles.map(({ name, description, path }) => [name, { description, config_file: path }]);
  return {
    // With subagents switched off, no push could get its review.
    config: { agents: { enabled: true, ...Object.fromEntries(types) } },
    files: roles.map(({ path, instructions }) => ({
      path,
      content: `developer_instructions = ${tomlValue(instructions)}\n`,
    })),
  };
}
