import type { Setting } from "./settings-files.ts";

export type ToolCall = { name: string; subject: string };

/** The usual ways to GitHub, which are denied to a session that is only asked for an answer. */
export const DELIVERY_RULES = ["Bash(git push:*)", "Bash(gh pr:*)", "Bash(gh issue create:*)"];

/** A rule for a path also holds for the other tools that reach that path. */
const ALSO_COVERS: Record<string, string[]> = {
  Edit: ["Write", "NotebookEdit", "Bash"],
  Read: ["Edit", "Write", "NotebookEdit", "Grep", "Glob", "Bash"],
  Task: ["Agent"],
};

function parseRule(rule: string): { tool: string; pattern: string } {
  const open = rule.indexOf("(");
  return open < 0 ? { tool: rule, pattern: "" } : { tool: rule.slice(0, open), pattern: rule.slice(open + 1, -1) };
}

function isForTool(rule: string, name: string): boolean {
  const { tool } = parseRule(rule);
  if (tool.endsWith("*")) return name.startsWith(tool.slice(0, -1));
  return tool === name || name.startsWith(`${tool}__`);
}

/** Whether the call holds all of the rule's fixed text. This only names a rule: Claude Code has already applied it. */
export function fitsCall(rule: string, { name, subject }: ToolCall): boolean {
  const { tool, pattern } = parseRule(rule);
  if (!isForTool(rule, name) && !(pattern && Object.hasOwn(ALSO_COVERS, tool) && ALSO_COVERS[tool]?.includes(name)))
    return false;
  const fixedParts = pattern.replace(/^(domain:|[.~]?\/+)/, "").split(/\/?:?\*+\/?/);
  return fixedParts.every((part) => subject.includes(part.trim()));
}

/** The rules that fit the call, or else all that are for its tool. */
export function rulesFor(call: ToolCall, rules: Setting[]): Setting[] {
  const fitting = rules.filter(({ rule = "" }) => fitsCall(rule, call));
  return fitting.length > 0 ? fitting : rules.filter(({ rule = "" }) => isForTool(rule, call.name));
}
