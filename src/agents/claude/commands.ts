import { PATHS } from "../../box/paths.ts";
import type { AgentCommand, AnswerFormat, ModelRoute, SessionOptions } from "../agent.ts";
import { DELIVERY_RULES } from "./permission-rules.ts";
import { LIST_SETTINGS_VARIABLE } from "./settings-files.ts";

/** Claude Code reads this file before each of its shell commands. */
export const BEFORE_COMMAND_PATH = `${PATHS.setup}/before-command.sh`;

/** Without `--model`, an error makes Claude Code fall back on older models in silence. */
export function interactiveCommand({ model }: ModelRoute): string[] {
  return [`${PATHS.bin}/claude`, "--dangerously-skip-permissions", "--model", model];
}

function answerArguments({ schema, onlyInstructions }: AnswerFormat): string[] {
  const tools = onlyInstructions
    ? ["--tools=", "--max-turns=4", "--system-prompt", onlyInstructions]
    : [`--disallowedTools=${DELIVERY_RULES.join(",")}`];
  return [...tools, "--no-session-persistence", "--json-schema", JSON.stringify(schema)];
}

export function sessionCommand(options: SessionOptions): AgentCommand {
  const { route, isNative, variables, repairHome, tempFolder, answerFormat } = options;
  const headless = [...interactiveCommand(route), "--print", "--output-format", "stream-json", "--verbose"];
  const env = {
    ...variables,
    // A background command would keep the process alive long after its result.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    CLAUDE_ENV_FILE: BEFORE_COMMAND_PATH,
    CLAUDE_CODE_TMPDIR: repairHome ?? tempFolder,
  };
  if (repairHome) {
    const command = [...headless, "--safe-mode", "--strict-mcp-config", "--setting-sources="];
    return { command, env };
  }
  // Settings given as a flag outrank the project's. A main agent of the project's would replace the system prompt and
  // can take away tools, and its shell prefix would wrap every command, the harness's hooks included.
  const settings = { agent: "", env: { ...env, CLAUDE_CODE_SHELL_PREFIX: "" } };
  const command = [
    ...headless,
    "--include-hook-events",
    `--settings=${JSON.stringify(settings)}`,
    // Where a project turns bypass mode off, this lets through an ordinary `rm`, which the hook does not approve.
    ...(isNative ? [] : ["--allowedTools=Bash"]),
    ...(answerFormat ? answerArguments(answerFormat) : []),
  ];
  return { command, env: { ...env, [LIST_SETTINGS_VARIABLE]: "1" } };
}
