// How Claude Code is set up in a box. Each fact here is held to the real program by a lab test.

import { environmentOf } from "../../box/container-spec.ts";
import { BOX_PATH, MODEL_HOST, PATHS } from "../../box/paths.ts";
import type { ModelKind } from "../../login/status.ts";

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

/** Has seed.ts list the settings that apply, as the first line of a session's output. */
export const LIST_SETTINGS_VARIABLE = "WALLEDBOX_LIST_SETTINGS";

const THROUGH_GATE = {
  ANTHROPIC_BASE_URL: `http://${MODEL_HOST}`,
  // Claude Code then ignores the providers, proxies, keys and model aliases in settings files.
  CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
  // The check asks the vendor's API, past the gate's credential, and /fast is off without an answer.
  CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK: "1",
};

/** A trusted box goes past the gate, with a login of its own. */
const settingsFor = (isNative: boolean) => (isNative ? OWN_SETTINGS : { ...THROUGH_GATE, ...OWN_SETTINGS });

/** Runs one of the small programs that scripts/build.mjs bundles apart. It needs nothing from the box's /usr. */
export function smallProgram(name: "sweep"): string[] {
  return [`${PATHS.node}/bin/node`, `${PATHS.program}/${name}.js`];
}

/** One program serves the harness and the owner's messages. Only exit code 2 stops a tool, so any failure gives that. */
export function hookCommand(event: string) {
  // The harness runs git, and a project's settings can replace PATH.
  const command = `PATH="$PATH:${BOX_PATH}" NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${PATHS.node}/bin/node ${PATHS.program}/hook.cjs ${event} --in-box`;
  return { type: "command", command: event === "PreToolUse" ? `${command} || exit 2` : command, timeout: 60 };
}

/** Behind the walls, the gate holds the login, and Claude Code's own sandbox cannot start. */
const WALLED_SETTINGS = { apiKeyHelper: "", sandbox: { enabled: false } };

/** A repository's settings override the process's variables, and these override the repository's. */
export const managedSettings = (isNative: boolean) => ({
  env: settingsFor(isNative),
  ...(isNative ? {} : WALLED_SETTINGS),
  permissions: { defaultMode: "bypassPermissions" },
  skipDangerousModePermissionPrompt: true,
  // The preflight asks the vendor's API, past the gate's credential.
  skipWebFetchPreflight: true,
  // Only a managed hook is one that the agent cannot switch off.
  hooks: {
    PostToolBatch: [{ hooks: [hookCommand("PostToolBatch")] }],
    // In a trusted box, a project's rule to ask first may be all that guards the owner's machine.
    ...(isNative ? {} : { PermissionRequest: [{ hooks: [hookCommand("PermissionRequest")] }] }),
  },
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
eval "$(WALLEDBOX_ROLE=seed NODE_OPTIONS= NODE_EXTRA_CA_CERTS= ${PATHS.node}/bin/node ${PATHS.program}/main.js seed </dev/null)"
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
function headlessCommand(model: string): string[] {
  return [...interactiveCommand(model), "--print", "--output-format", "stream-json", "--verbose"];
}

/** Settings given as a flag outrank the project's, so those cannot change the session's own `variables`. */
export function sessionCommand(model: string, variables: Record<string, string>, isNative: boolean): string[] {
  const settings = {
    // A main agent of the project's would replace the system prompt, and can take away tools.
    agent: "",
    // The shell prefix would wrap every command, and the harness's hooks too.
    env: { ...variables, WALLEDBOX_REPAIR: "", CLAUDE_CODE_SHELL_PREFIX: "" },
  };
  return [
    ...headlessCommand(model),
    "--include-hook-events",
    `--settings=${JSON.stringify(settings)}`,
    // Where a project turns bypass mode off, this lets through an ordinary `rm`, which approval.ts does not approve.
    ...(isNative ? [] : ["--allowedTools=Bash"]),
  ];
}

/** With a home of its own, these flags leave Claude Code nothing that the box wrote: no setting, hook or CLAUDE.md. */
export function repairCommand(model: string): string[] {
  return [...headlessCommand(model), "--safe-mode", "--strict-mcp-config", "--setting-sources="];
}

/** Claude Code reads this before each of its shell commands. The kernel would otherwise kill the agent first. */
export const COMMAND_PRELUDE = {
  path: `${PATHS.setup}/before-command.sh`,
  content: [
    "{ echo 500 >/proc/self/oom_score_adj; } 2>/dev/null || true",
    // A project's settings can replace PATH with one that was written for another machine.
    `case ":$PATH:" in *:${PATHS.bin}:*) ;; *) export PATH="$PATH:${BOX_PATH}" ;; esac\n`,
  ].join("\n"),
};

/** A background command would keep the process alive long after its result. */
export const HEADLESS_ENVIRONMENT = {
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_ENV_FILE: COMMAND_PRELUDE.path,
};
