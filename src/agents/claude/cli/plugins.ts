import { homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { boxOutput } from "../../../box/cli/box-output.ts";
import { openRunningBox } from "../../../box/cli/open-box.ts";
import { PATHS } from "../../../box/paths.ts";
import type { BoxOptions } from "../../../cli/options.ts";
import { say, sayJson, sayTable } from "../../../cli/output.ts";
import { packFiles } from "../../../engine/archive.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import { IMPORTED_SETTINGS, ownSettingsIn } from "./import-own-settings.ts";
import unpackSettings from "./unpack-settings.sh?raw";

// Claude Code's own commands, run in the box. They keep all in /root, which outlasts a rebuild.

async function inBox(options: BoxOptions, command: string[], input?: Buffer): Promise<string> {
  const { engine, box } = await openRunningBox(options, ["box"]);
  return boxOutput(engine, box.name, command, { input });
}

const claude = (options: BoxOptions, ...args: string[]) => inBox(options, [`${PATHS.bin}/claude`, ...args]);

async function change(options: BoxOptions, ...args: string[]): Promise<void> {
  const output = (await claude(options, ...args)).trim();
  if (options.json) sayJson({ output });
  else say(output);
}

async function list(options: BoxOptions): Promise<void> {
  const listSchema = z.array(z.object({ id: z.string(), name: z.string() }).partial()).catch([]);
  const namesIn = (text: string) => listSchema.parse(tryParseJson(text)).map(({ id, name }) => id ?? name ?? "");
  const [plugins, marketplaces, servers] = await Promise.all([
    claude(options, "plugin", "list", "--json").then(namesIn),
    claude(options, "plugin", "marketplace", "list", "--json").then(namesIn),
    // `claude mcp list` would start each server.
    inBox(options, ["jq", "-r", ".mcpServers // {} | keys[]", "/root/.claude.json"]).catch(() => ""),
  ]);
  const mcpServers = servers.split("\n").filter(Boolean);
  if (options.json) return sayJson({ plugins, marketplaces, mcpServers });
  const rows = Object.entries({ Plugins: plugins, Marketplaces: marketplaces, "MCP servers": mcpServers });
  sayTable(rows.map(([label, names]) => [label, names.join(", ") || "none"]));
}

async function importOwn(options: BoxOptions & { from?: string }): Promise<void> {
  const { files, leftOut } = ownSettingsIn(options.from ?? process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude"));
  if (files.length > 0)
    await inBox(options, ["sh", "-euc", unpackSettings, "import", IMPORTED_SETTINGS], await packFiles(files));
  const imported = files.map(({ path }) => (path === IMPORTED_SETTINGS ? "settings.json" : path));
  if (options.json) return sayJson({ imported, leftOut });
  say(`Files imported: ${imported.length}. Files that were replaced are kept as numbered backups.`);
  for (const what of leftOut) say(`Left out: ${what}`);
}

export function define(command: Command): void {
  const sub = (parent: Command, name: string, description: string, isDefault = false) =>
    parent.command(name, { isDefault }).description(description);
  sub(command, "list", "list the plugins, marketplaces and MCP servers", true).action(list);
  /** A subcommand that passes its one argument on to `claude`. */
  const forward = (parent: Command, name: string, description: string, claudeWords: string) =>
    sub(parent, name, description).action((value, options) => change(options, ...claudeWords.split(" "), "--", value));
  forward(command, "add <plugin>", "install a plugin, as NAME or NAME@MARKETPLACE", "plugin install");
  forward(command, "remove <plugin>", "remove a plugin", "plugin uninstall");
  sub(command, "import", "copy your own settings, skills and CLAUDE.md into the box, but never a login")
    .option("--from <folder>", "Claude Code's folder (default: ~/.claude)")
    .action(importOwn);

  const market = command.command("marketplace").description("add or remove a marketplace");
  const sources = "OWNER/REPOSITORY, a URL, or a folder in the box";
  forward(market, "add <source>", `add a marketplace: ${sources}`, "plugin marketplace add");
  forward(market, "remove <name>", "remove a marketplace", "plugin marketplace remove");

  const mcp = command.command("mcp").description("add or remove an MCP server");
  const targets = "an https:// URL, or -- followed by a command to run in the box";
  sub(mcp, "add <name> <target...>", `add an MCP server: ${targets}`).action((name, target: string[], options) => {
    const transport = /^https?:/.test(target[0] ?? "") ? "http" : "stdio";
    return change(options, "mcp", "add", "--scope=user", `--transport=${transport}`, name, "--", ...target);
  });
  forward(mcp, "remove <name>", "remove an MCP server", "mcp remove --scope=user");
}
