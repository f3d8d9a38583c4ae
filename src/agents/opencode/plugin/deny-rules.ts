// Names the rules of the user's and the project's settings that get in a session's way.
import * as z from "zod";
import { tryParseJson } from "../../../lib/lines.ts";
import type { Permissions } from "./api.ts";

const ruleSchema = z.object({ permission: z.string(), pattern: z.string(), action: z.string() });
type Rule = z.output<typeof ruleSchema>;

const ESSENTIAL_TOOLS = ["bash", "read", "edit"];
/** How OpenCode words a denial. It lists every rule for the tool, and does not say which one decided. */
const DENIAL = "The user has specified a rule which prevents you ";
/** A trusted box keeps the rules that ask, and nobody is there to answer. */
const UNANSWERED = "The user rejected permission";

const isFor = (tool: string, { permission }: Rule) =>
  ["*", ["write", "apply_patch"].includes(tool) ? "edit" : tool].includes(permission);

const nameRule = ({ permission, pattern }: Rule) =>
  `permission.${permission}${pattern === "*" ? "" : ` "${pattern}"`} in opencode.json`;

function listRules(permissions: Permissions = {}): Rule[] {
  return Object.entries(permissions).flatMap(([permission, rule]) =>
    Object.entries(typeof rule === "string" ? { "*": rule } : rule).map(([pattern, action]) => ({
      permission,
      pattern,
      action,
    })),
  );
}

/** OpenCode never offers a tool that a rule denies outright, so no call shows that it is missing. */
function removedTools(rules: Rule[]) {
  return ESSENTIAL_TOOLS.flatMap((tool) => {
    const last = rules.findLast((rule) => isFor(tool, rule));
    return last?.pattern === "*" && last.action === "deny" ? [{ setting: nameRule(last), tool }] : [];
  });
}

/** The rules that OpenCode considered for a call that failed with this error, if a rule is why it failed. */
function suspects(rules: Rule[], error: string, tool: string): Rule[] {
  if (error.startsWith(UNANSWERED)) return rules.filter((rule) => rule.action === "ask" && isFor(tool, rule));
  if (!error.startsWith(DENIAL)) return [];
  // Any tool can fail with these words.
  const json = tryParseJson(error.slice(error.indexOf("["), error.lastIndexOf("]") + 1));
  return (z.array(ruleSchema).safeParse(json).data ?? []).filter(({ action }) => action === "deny");
}

export function denyRules(permissions: Permissions | undefined) {
  const rules = listRules(permissions);
  const names = rules.filter(({ action }) => action !== "allow").map(nameRule);
  return {
    names,
    removals: removedTools(rules),
    /** The rules that fit a call which failed with this error, or else all that could have. */
    behind(error: string, tool: string, subject: string): string[] {
      const all = suspects(rules, error, tool);
      const fitting = all.filter(({ pattern }) => pattern.split("*").every((part) => subject.includes(part.trim())));
      // Some roles have rules of their own, which are no setting of the project's.
      return (fitting.length > 0 ? fitting : all).map(nameRule).filter((name) => names.includes(name));
    },
  };
}
