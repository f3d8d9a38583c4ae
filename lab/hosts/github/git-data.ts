// The REST API's trees, commits and refs, on the real repository.
import { execFileSync } from "node:child_process";
import { SYSTEM_PATH } from "../../programs.ts";
import type { Reply } from "./rest.ts";
import { type Repository, refsOf } from "./world.ts";

type Fields = {
  tree: string | { path: string; mode: string; content: string }[];
  message: string;
  parents?: string[];
  author?: { name: string; email: string };
  ref: string;
  sha: string;
  force?: boolean;
};

/** Undefined for any other request. */
export function answerGitData(
  repository: Repository,
  request: string,
  fields: Fields,
  nowMs: number,
): Reply | undefined {
  const git = (args: string[], input = "", env = {}) =>
    execFileSync("git", args, { cwd: repository.folder, input, env: { PATH: SYSTEM_PATH, ...env }, stdio: "pipe" })
      .toString()
      .trim();
  const [, route, name = ""] = /^(\w+ git\/\w+)\/?(.*)$/.exec(request) ?? [];
  const ref = `refs/${name}`;
  if (route === "GET git/ref") {
    const sha = refsOf(repository)[ref];
    return sha ? [200, { ref, object: { type: "commit", sha } }] : undefined;
  }
  if (route === "GET git/commits") {
    const [seconds, ...lines] = git(["log", "-1", "--format=%ct%n%B", "--end-of-options", name]).split("\n");
    return [200, { sha: name, message: lines.join("\n"), committer: { date: new Date(Number(seconds) * 1000) } }];
  }
  if (route === "POST git/trees" && Array.isArray(fields.tree)) {
    const blobOf = (content: string) => git(["hash-object", "-w", "--stdin"], content);
    const entries = fields.tree.map(({ path, mode, content }) => `${mode} blob ${blobOf(content)}\t${path}\n`);
    return [201, { sha: git(["mktree"], entries.join("")) }];
  }
  if (route === "POST git/commits" && fields.tree) {
    const { name = "lab", email = "lab@web.test" } = fields.author ?? {};
    const who = Object.entries({ NAME: name, EMAIL: email, DATE: `@${Math.floor(nowMs / 1000)} +0000` });
    const env = ["AUTHOR", "COMMITTER"].flatMap((role) => who.map(([key, value]) => [`GIT_${role}_${key}`, value]));
    const parents = (fields.parents ?? []).flatMap((parent) => ["-p", parent]);
    return [
      201,
      { sha: git(["commit-tree", ...parents, String(fields.tree)], fields.message, Object.fromEntries(env)) },
    ];
  }
  if (route === "POST git/refs" && fields.sha) {
    if (refsOf(repository)[fields.ref]) return [422, { message: "Reference already exists" }];
    git(["update-ref", fields.ref, fields.sha]);
    return [201, {}];
  }
  if (route === "PATCH git/refs" && fields.sha) {
    const old = refsOf(repository)[ref];
    if (!old) return [422, { message: "Reference does not exist" }];
    if (!fields.force && git(["rev-list", old, `^${fields.sha}`])) return [422, { message: "Not a fast forward" }];
    git(["update-ref", ref, fields.sha]);
    return [200, {}];
  }
  return undefined;
}
