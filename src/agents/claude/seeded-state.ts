import { isObject } from "../../lib/is-object.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { PLACEHOLDER } from "../../providers/placeholder.ts";

export const asObject = (value: unknown) => (isObject(value) ? value : {});

/** `~/.claude.json` with the answers to Claude Code's first-run dialogs. All else in it is kept. */
export function seededState(text: string, folder: string): Record<string, unknown> {
  const state = asObject(tryParseJson(text));
  const projects = asObject(state.projects);
  const keys = asObject(state.customApiKeyResponses);
  const key = PLACEHOLDER.slice(-20);
  const others = (list: unknown) => (Array.isArray(list) ? list.filter((entry) => entry !== key) : []);
  return {
    ...state,
    hasCompletedOnboarding: true,
    projects: { ...projects, [folder]: { ...asObject(projects[folder]), hasTrustDialogAccepted: true } },
    customApiKeyResponses: { ...keys, approved: [...others(keys.approved), key], rejected: others(keys.rejected) },
  };
}
