import type { Arguments } from "./api.ts";

const NAMES = new Map([
  ...["Bash", "Edit", "Write", "Read", "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "Skill"].map(
    (name) => [name.toLowerCase(), name] as const,
  ),
  ["task", "Agent"],
]);
const FIELDS = new Map([
  ["filePath", "file_path"],
  ["oldString", "old_string"],
  ["newString", "new_string"],
  ["patchText", "command"],
]);

/** A call of one of OpenCode's tools, in the words of the harness's hook. */
export function hookCall(tool: string, input: Arguments): { tool_name: string; tool_input: Arguments } {
  // OpenCode names an MCP server's tool SERVER_TOOL.
  if (tool.endsWith("_create_pull_request")) return { tool_name: `mcp__${tool}`, tool_input: input };
  const fields = Object.entries(input).map(([name, value]) => [FIELDS.get(name) ?? name, value]);
  return { tool_name: NAMES.get(tool) ?? tool, tool_input: Object.fromEntries(fields) };
}
