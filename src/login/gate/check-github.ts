import * as z from "zod";
import { API_HOST, authorization, GIT_HOST, type GithubHost } from "../../forges/github/hosts.ts";
import { describeRateLimit, rateLimitWaitMs } from "../../forges/github/rate-limit.ts";
import type { GithubLogin } from "../protocol.ts";
import { type Answer, type Ask, notStored } from "./ask.ts";

const MAX_PUBLIC_PROBES = 5;

/** Rights that show themselves to a read, with a path below the repository that needs each. */
const UNWANTED_RIGHTS = { Administration: "keys", Secrets: "actions/secrets", Webhooks: "hooks" };
// The list of collaborators shows that the warden can ask who has write access.
const NEEDED_RIGHTS = {
  Issues: "issues",
  "Pull requests": "pulls",
  Actions: "actions/runs",
  Metadata: "collaborators",
};

const repositorySchema = z.object({ private: z.boolean(), default_branch: z.string() });
const listSchema = z.array(z.object({ full_name: z.string() }));
const branchSchema = z.object({ protected: z.boolean() });
const workflowsSchema = z.object({
  workflows: z.array(z.object({ name: z.string(), path: z.string(), state: z.string() })),
});

function reachesFurther(how: string): Error {
  const next = "Edit the token on GitHub, or make a new one by the steps that `walledbox login github` prints.";
  return notStored(`This token ${how}, which is more than a box may have`, next);
}

/** GitHub writes "2027-01-31 09:00:00 UTC", or an offset in place of the zone. */
function readExpiry({ headers }: Answer): string | null {
  const time = Date.parse(String(headers["github-authentication-token-expiration"]));
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

function describe(answer: Answer, repository: string): z.output<typeof repositorySchema> {
  const facts = answer.status === 200 ? repositorySchema.safeParse(answer.json).data : undefined;
  if (facts) return facts;
  const problems: Record<number, [string, string]> = {
    301: [`${repository} has moved`, "Put its new address in repository.url in walls.toml, and run `walledbox apply`."],
    401: ["GitHub rejected this token", "Check that you copied all of it and that it has not expired."],
    404: [
      `This token cannot see ${repository}`,
      "Select that repository for the token. An organization may have to approve it.",
    ],
  };
  const [cause, next] = problems[answer.status] ?? [`GitHub answered ${answer.status}`, "Try again later."];
  throw notStored(cause, next);
}

/** Finds out what can be seen of a token's reach, by reads alone, and refuses one that goes beyond `repository`. */
export async function checkGithub(ask: Ask, repository: string, token: string): Promise<GithubLogin> {
  const get = async (target: string, host: GithubHost = API_HOST) => {
    const answer = await ask({
      origin: new URL(`https://${host}`),
      namedByOwner: false,
      listed: true,
      method: "GET",
      target,
      headers: { authorization: authorization(host, token), "user-agent": "walledbox" },
      body: Buffer.alloc(0),
    });
    // A rate limit's 403 would pass for a right that the token lacks.
    const waitMs = rateLimitWaitMs(answer, Date.now());
    if (waitMs === undefined) return answer;
    throw notStored(describeRateLimit(waitMs), "Try again after that.");
  };
  /** A check that gets no clear answer is not a check passed. */
  const isAllowed = async (target: string, host?: GithubHost) => {
    const { status } = await get(target, host);
    if (status < 500) return status === 200;
    throw notStored(`GitHub answered ${status} while the token's access was being checked`, "Try again later.");
  };
  const canPush = (name: string) => isAllowed(`/${name}.git/info/refs?service=git-receive-pack`, GIT_HOST);
  const rightsWhere = async (rights: Record<string, string>, allowed: boolean) => {
    const found = [];
    for (const [right, path] of Object.entries(rights)) {
      if ((await isAllowed(`/repos/${repository}/${path}?per_page=1`)) === allowed) found.push(right);
    }
    return found;
  };
  const others = async (filter: string) => {
    const { status, json } = await get(`/user/repos?${filter}&per_page=100`);
    const list = listSchema.safeParse(json).data;
    if (!list) throw notStored(`GitHub would not list what this token reaches (${status})`, "Try again later.");
    return list.map((item) => item.full_name).filter((name) => name.toLowerCase() !== repository.toLowerCase());
  };

  const own = await get(`/repos/${repository}`);
  const facts = describe(own, repository);
  const scopes = own.headers["x-oauth-scopes"];
  if (scopes || !token.startsWith("github_pat_")) {
    throw reachesFurther(`is not a fine-grained one, and applies to the whole account${scopes ? ` (${scopes})` : ""}`);
  }
  const privateOnes = await others("visibility=private");
  if (privateOnes.length > 0) throw reachesFurther(`also reaches ${privateOnes.slice(0, 5).join(", ")}`);
  // Every token can read public repositories, so only the right to push shows that one was selected.
  const isNeighbour = (name: string) => name.split("/")[0]?.toLowerCase() === repository.split("/")[0]?.toLowerCase();
  for (const name of (await others("visibility=public&sort=pushed")).filter(isNeighbour).slice(0, MAX_PUBLIC_PROBES)) {
    if (await canPush(name)) throw reachesFurther(`can also push to ${name}`);
  }
  const unwanted = await rightsWhere(UNWANTED_RIGHTS, true);
  if (unwanted.length > 0) throw reachesFurther(`has rights to ${unwanted.join(" and ")}`);

  const branch = await get(`/repos/${repository}/branches/${encodeURIComponent(facts.default_branch)}`);
  const listed = workflowsSchema.safeParse((await get(`/repos/${repository}/actions/workflows?per_page=100`)).json);
  const active = listed.data?.workflows.filter(({ state }) => state === "active");
  return {
    repository,
    isPrivate: facts.private,
    expiresAt: readExpiry(own),
    defaultBranch: facts.default_branch,
    isDefaultBranchProtected: branchSchema.safeParse(branch.json).data?.protected ?? null,
    missingRights: [
      ...((await canPush(repository)) ? [] : ["Contents (write)"]),
      ...(await rightsWhere(NEEDED_RIGHTS, false)),
    ],
    workflows: active?.map(({ name, path }) => ({ name, path })) ?? null,
  };
}
