import { plainLine } from "../../lib/plain-text.ts";
import type { GithubLogin } from "../protocol.ts";

function workflowLines({ workflows }: GithubLogin): string[] {
  if (workflows === null) return ["    They could not be listed with this token. See .github/workflows."];
  if (workflows.length === 0) return ["    It has none now."];
  return workflows.map(({ name, path }) => `      ${name} (${path})`);
}

/** What the owner should know about a GitHub token that has just been stored. */
export function githubReport(login: GithubLogin): string {
  const { repository, defaultBranch } = login;
  const missing = login.missingRights.join(", ");
  const settings = `https://github.com/${repository}/settings`;
  const protection = login.isDefaultBranchProtected ? "has a rule; check that it covers this" : "has no such rule now";
  return [
    `Logged in to ${repository}. The gate holds the token, and no box can read it.`,
    "",
    `Expires   ${login.expiresAt?.slice(0, 10) ?? "never"}`,
    "Access    no other repository was found, and no rights to Administration, Secrets or Webhooks",
    "To check  GitHub does not list a token's rights. Check on its page that Workflows is off,",
    "          and that Issues and Pull requests are writable.",
    ...(missing ? [`Missing   ${missing}. The agent cannot use what is missing.`] : []),
    "Heartbeat A box reports its state to refs/walledbox/ there, unless alerts.heartbeat is false.",
    "",
    "What the gate cannot stop:",
    "  - A force push. The gate cannot tell it from a normal push, so the agent can rewrite any",
    "    branch or tag that it may push. To have GitHub refuse that, add a ruleset with",
    `    "Block force pushes" and an empty bypass list. ${defaultBranch} ${protection}.`,
    `      ${settings}/rules`,
    "  - A pushed branch runs this repository's workflows, with their secrets, outside the walls.",
    ...workflowLines(login),
    `    Keep secrets in an environment that only ${defaultBranch} may deploy to, and give workflows`,
    "    read-only permissions.",
    `      ${settings}/environments`,
    `      ${settings}/actions`,
    ...(login.isPrivate ? ["  For a private repository, rulesets and environments need a paid GitHub plan."] : []),
  ]
    .map(plainLine)
    .join("\n");
}
