// How OpenCode is set up in a box. The plugin does most of it, because it has the last word over a project's settings.
import { PATHS } from "../../box/paths.ts";
import { listSubagents } from "../../harness/subagents.ts";
import { DEFAULT_PROVIDER, providerBaseUrl } from "../../providers/provider.ts";
import type { ModelRoute, Setup, SetupFile } from "../agent.ts";
import { assignments, BEFORE_COMMAND } from "../before-command.ts";
import { pluginRoute } from "./commands.ts";
import openCodeCommand from "./opencode.sh?raw";
import type { PluginSettings } from "./plugin-settings.ts";
import { DEFAULT_MODELS, release } from "./release.ts";
import shellCommand from "./shell.sh?raw";

const SETTINGS_PATH = `${PATHS.setup}/opencode/plugin.json`;
/** OpenCode tells the kind of a shell by its name. */
const SHELL_PATH = `${PATHS.setup}/opencode/bash`;

/** This outranks a project's files. Only the plugin enables a provider, so without it no model is asked at all. */
const CONFIG = {
  plugin: [[`file://${PATHS.program}/opencode-plugin.mjs`, { settings: SETTINGS_PATH }]],
  enabled_providers: [],
  share: "disabled",
};

const DEFAULT_ROUTE: ModelRoute = {
  provider: DEFAULT_PROVIDER,
  format: "messages",
  baseUrl: providerBaseUrl(DEFAULT_PROVIDER),
  model: DEFAULT_MODELS.anthropic,
  login: undefined,
};

const OWN_VARIABLES = {
  OPENCODE_CONFIG_CONTENT: JSON.stringify(CONFIG),
  // The program is on a read-only volume.
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
};

export function setupFiles({ isNative, harness, programFolder, route = DEFAULT_ROUTE }: Setup): SetupFile[] {
  const settings: PluginSettings = {
    isNative,
    // Only the gate knows the format of an address that the owner named, and this route is made without it.
    defaultRoute: pluginRoute(route.provider === "openai" ? { ...route, format: "responses" } : route),
    shell: SHELL_PATH,
    roles: harness && listSubagents(harness.files),
  };
  // The built-in plugins are logins to other services.
  const variables = { ...OWN_VARIABLES, ...(!isNative && { OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" }) };
  const program = assignments({ WALLEDBOX_AGENT: `${programFolder}/${release.executable()}` });
  const script = (path: string, ...parts: string[]) => ({
    path,
    content: ["#!/bin/sh", ...parts].join("\n"),
    mode: 0o755,
  });
  return [
    script(`${PATHS.bin}/opencode`, `export ${assignments(variables)}`, program, openCodeCommand),
    script(SHELL_PATH, BEFORE_COMMAND, shellCommand),
    { path: SETTINGS_PATH, content: JSON.stringify(settings) },
  ];
}
