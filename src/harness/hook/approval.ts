import { SESSION_VARIABLE } from "../../inbox/paths.ts";

/**
 * Whether to answer yes when Claude Code would ask a person, as it does if a project has `permissions.ask` or turns
 * bypass mode off. Nobody can answer in an unattended session, and the walls do not depend on the answer.
 */
export function isApproved(call: { input: Record<string, unknown> }, env: NodeJS.ProcessEnv): boolean {
  // Claude Code's guard against deleting a system folder asks too, and a hook is not told why it is asked.
  const mayDelete = /(?<![\w.-])rm(dir)?(?![\w.-])/.test(String(call.input.command ?? ""));
  return Boolean(env[SESSION_VARIABLE]) && !mayDelete;
}
