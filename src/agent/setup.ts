// How Claude Code is set up in a box. Each fact here is held to the real program by a lab test.
import type { ModelKind } from "../messages/login-status.ts";
import { environmentOf } from "../walls/container-spec.ts";
import { MODEL_HOST, PATHS } from "../walls/paths.ts";

/** What the agent holds in place of a credential. The gate swaps it for the real one. */
export const PLACEHOLDER = "walledbox-placeholder-not-a-credential";

const OWN_SETTINGS = {
  // Bypass mode as root needs exactly this.
  IS_SANDBOX: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  // The program is on a read-only volume.
  DISABLE_AUTOUPDATER: "1",
  DISABLE_INSTALLATION_CHECKS: "1",
};

/** A trusted box goes past the gate, with a login of its own. */
const settingsFor = (isNative: boolean) =>
  isNative ? OWN_SETTINGS : { ANTHROPIC_BASE_URL: `http://${MODEL_HOST}`, ...OWN_SETTINGS };

/** Runs one of the small programs that scripts/build.mjs bundles apart. It needs nothing from the box's /usr. */
export function smallProgram(name: "sweep"): string[] {
  return [`${PATHS.node}/bin/node`, `${PATHS.program}/${name}.js`];
}

/** One program serves the harness and the owner's messages. Only exit code 2 stops a tool, so any failure gives that. */
export function hookCommand(event: string) {
  const command = `NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${PATHS.node}/bin/node ${PATHS.program}/hook.cjs ${event} --in-box`;
  return { type: "command", command: event === "PreToolUse" ? `${command} || exit 2` : command, timeout: 60 };
}

/** A repository's settings override the process's variables, and these override the repository's. */
export const managedSettings = (isNative: boolean) => ({
  env: settingsFor(isNative),
  permissions: { defaultMode: "bypassPermissions" },
  skipDangerousModePermissionPrompt: true,
  // The preflight asks the vendor's API, past the gate's credential.
  skipWebFetchPreflight: true,
  // Only a managed hook is one that the agent cannot switch off.
  hooks: { PostToolBatch: [{ hooks: [hookCommand("PostToolBatch")] }] },
});

/** The placeholder goes in the variable that matches the real credential's kind. */
const TAKE_PLACEHOLDER = `unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
if [ "$WALLEDBOX_MODEL_LOGIN" = subscription ]; then
  export CLAUDE_CODE_OAUTH_TOKEN=${PLACEHOLDER}
else
  export ANTHROPIC_API_KEY=${PLACEHOLDER}
fi`;

/** The box's `claude` command. */
export const agentCommand = (isNative: boolean) => `#!/bin/sh
export ${environmentOf(settingsFor(isNative)).join(" ")}
${isNative ? "" : TAKE_PLACEHOLDER}
WALLEDBOX_ROLE=seed NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${PATHS.node}/bin/node ${PATHS.program}/main.js seed </dev/null
exec ${PATHS.agent}/claude "$@"
`;

export function agentEnvironment(kind: ModelKind | undefined): Record<string, string> {
  return { WALLEDBOX_MODEL_LOGIN: kind ?? "api-key" };
}

/** Without `--model`, an error makes Claude Code fall back on older models in silence. */
export function interactiveCommand(model: string): string[] {
  return [`${PATHS.bin}/claude`, "--dangerously-skip-permissions", "--model", model];
}

/** The task goes on standard input, so that it is in no command line. */
export function headlessCommand(model: string): string[] {
  return [...interactiveCommand(model), "--print", "--output-format", "stream-json", "--verbose"];
}

/** With a home of its own, these flags leave Claude Code nothing that the box wrote: no setting, hook or CLAUDE.md. */
export function repairCommand(model: string): string[] {
  return [...headlessCommand(model), "--safe-mode", "--strict-mcp-config", "--setting-sources="];
}

/** Claude Code reads this before each of its shell commands. The kernel would otherwise kill the agent first. */
export const COMMAND_PRELUDE = {
  path: `${PATHS.setup}/before-command.sh`,
  content: "{ echo 500 >/proc/self/oom_score_adj; } 2>/dev/null || true\n",
};

/** A background command would keep the process alive long after its result. */
export const HEADLESS_ENVIRONMENT = {
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_ENV_FILE: COMMAND_PRELUDE.path,
};
