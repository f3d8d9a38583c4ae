// Names the settings that got in a session's way. Claude Code says that a call was denied, but not by which setting.

import { HARNESS_MARK } from "../../inbox/paths.ts";
import type { SettingProblem } from "../../journal/entry.ts";
import { MAX_SETTING_PROBLEMS, type SettingFindings } from "../agent.ts";
import { collectProblems } from "../event-parts.ts";
import { DELIVERY_RULES, fitsCall, rulesFor, type ToolCall } from "./permission-rules.ts";
import { INVALID_FILE, type Setting } from "./settings-files.ts";

const MAX_REMEMBERED = 500;

/** Claude Code never offers a tool that a rule denies outright, so no call shows that it is missing. */
const ESSENTIAL_TOOLS = ["Bash", "Read", "Edit", "Write"];
const ASKS_FOR_APPROVAL = /^permissions\.(disableBypassPermissionsMode|block\w+)$/;
const AFFECTS_START = /^(apiKeyHelper|sandbox|forceLogin\w+|env\.(ANTHROPIC_|CLAUDE_|\w+_PROXY$).*)$/i;

export type SettingEvent =
  | { type: "settings"; settings: Setting[] }
  | { type: "tools"; names: string[] }
  | { type: "call"; id: string; call: ToolCall }
  | { type: "denied"; id: string; by: "hook" | "rule" | "prompt"; reason: string }
  | { type: "hook-started"; id: string; hook: string }
  | { type: "hook-ended"; id: string; hook: string; isTimedOut: boolean; asksToStop: boolean }
  | { type: "prompt-blocked" }
  | { type: "result"; isStoppedByHook: boolean };

type Denial = Extract<SettingEvent, { type: "denied" }>;

function nameSetting({ file, key, rule }: Setting): string {
  return key === INVALID_FILE ? file : `${key}${rule === undefined ? "" : ` "${rule}"`} in ${file}`;
}

/** A hook that is in no settings file belongs to a plugin, a skill or an agent. */
function nameHooks(hooks: string[], settings: Setting[]): string[] {
  const found = settings.filter(({ key }) => hooks.some((hook) => key === `hooks.${hook}`));
  return found.length > 0 ? found.map(nameSetting) : [`A ${hooks[0]} hook of a plugin, skill or agent`];
}

/** Nothing is named for the denials of the harness, of walledbox's own rules, and of Claude Code's own checks. */
function nameDeniers({ by, reason }: Denial, call: ToolCall, settings: Setting[]): string[] {
  const rules = (key: string) => settings.filter((setting) => setting.key === key);
  const fits = (rule = "") => fitsCall(rule, call);
  if (by === "hook")
    return reason.includes(HARNESS_MARK) ? [] : nameHooks(["PreToolUse", "PermissionRequest"], settings);
  if (by === "prompt") {
    const asking = rules("permissions.ask").filter(({ rule }) => fits(rule));
    return (asking.length > 0 ? asking : settings.filter(({ key }) => ASKS_FOR_APPROVAL.test(key))).map(nameSetting);
  }
  const denying = rules("permissions.deny");
  if (DELIVERY_RULES.some(fits) && !denying.some(({ rule }) => fits(rule))) return [];
  const named = rulesFor(call, denying).map(nameSetting);
  return named.length > 0 ? named : ["A permission rule of Claude Code's"];
}

function remember<T>(map: Map<string, T>, id: string, value: T): void {
  map.set(id, value);
  if (map.size > MAX_REMEMBERED) map.delete(map.keys().next().value ?? "");
}

/** Follows one session's events, and calls `onProblem` the first time that each setting gets in the way. */
export function watchSettings(onProblem: (problem: SettingProblem) => void) {
  let listed: Setting[] | undefined;
  let isRestricted = false;
  let isStopped = false;
  let hasResult = false;
  let stoppingHook = "PreToolUse";
  const { problems, add } = collectProblems(onProblem);
  const calls = new Map<string, ToolCall>();
  const runningHooks = new Map<string, string>();
  const settings = () => listed ?? [];
  const withKey = (key: string) => settings().filter((setting) => setting.key === key);

  function report(names: string[], effect: string): void {
    for (const setting of names) add({ setting, effect });
  }

  function restrict(names: string[], effect: string): void {
    isRestricted ||= names.length > 0;
    report(names, effect);
  }

  function take(event: SettingEvent): void {
    switch (event.type) {
      case "settings":
        listed ??= event.settings;
        report(withKey(INVALID_FILE).map(nameSetting), "is not valid JSON, so its rules and hooks do not apply");
        break;
      case "tools":
        for (const name of ESSENTIAL_TOOLS.filter((tool) => !event.names.includes(tool))) {
          const rules = rulesFor({ name, subject: "" }, withKey("permissions.deny"));
          restrict(rules.map(nameSetting), `removed the ${name} tool`);
        }
        break;
      case "call":
        hasResult = false;
        remember(calls, event.id, event.call);
        break;
      case "denied": {
        // Claude Code can report one denial twice, and the first report is the more exact.
        const call = calls.get(event.id);
        calls.delete(event.id);
        if (call) restrict(nameDeniers(event, call, settings()), `denied a call of ${call.name}`);
        break;
      }
      case "hook-started":
        remember(runningHooks, event.id, event.hook);
        break;
      case "hook-ended":
        runningHooks.delete(event.id);
        if (event.asksToStop) stoppingHook = event.hook;
        // Background hooks are cancelled when Claude Code exits.
        if (event.isTimedOut && !hasResult) report(withKey(`hooks.${event.hook}`).map(nameSetting), "timed out");
        break;
      case "prompt-blocked":
        restrict(nameHooks(["UserPromptSubmit"], settings()), "blocked the prompt");
        break;
      case "result":
        hasResult = true;
        isStopped = event.isStoppedByHook;
        if (isStopped) restrict(nameHooks([stoppingHook], settings()), "stopped the session");
    }
  }

  function finish(hasStalled: boolean): SettingFindings {
    for (const hook of hasStalled ? runningHooks.values() : [])
      report(nameHooks([hook], settings()), "was still running when the session was ended for its silence");
    const suspects = settings().filter(({ key }) => AFFECTS_START.test(key));
    return {
      problems,
      isRestricted,
      isStopped,
      suspects: suspects.slice(0, MAX_SETTING_PROBLEMS).map(nameSetting),
      present: listed?.map(nameSetting),
    };
  }

  return { take, finish };
}
