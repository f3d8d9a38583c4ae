import * as z from "zod";
import type { Change } from "../../../forges/delivery-event.ts";
import { deliveryLog } from "../../../forges/gate/delivery-log.ts";
import type { GithubReply } from "../../../forges/github/rate-limit.ts";
import { readTitle, taskMark, type Write } from "../../../forges/github/write.ts";
import { judgeRefName } from "../../../forges/ref-rules.ts";
import type { Log } from "../../../gate/log/log.ts";
import { serveWarden } from "../../../gate/rpc-server.ts";
import { explainError } from "../../../lib/failure.ts";
import { type Handler, implement } from "../../../lib/rpc.ts";
import type { CredentialStore } from "../../../login/credential-store.ts";
import type { Installed } from "../../../policy/installed.ts";
import { isTrusted } from "../../../policy/profile.ts";
import { githubRepository } from "../../../policy/repository.ts";
import { GithubFailure, isProblem } from "../failure.ts";
import * as calls from "../protocol.ts";
import { pageOf, reviewCommentSchema, threadSchema } from "../thread.ts";
import { createApi, type Send } from "./api.ts";
import { REVIEW_QUERY, THREAD_QUERY } from "./queries.ts";

const PAGE_SIZE = 50;

type Parts = {
  installed: Pick<Installed, "name" | "walls">;
  store: Pick<CredentialStore, "github">;
  send: Send;
  log: Log;
  logFolder: string;
};

const pullSchema = z
  .object({ number: z.int(), html_url: z.url(), body: z.string().nullable(), base: z.object({ ref: z.string() }) })
  .transform(({ number, html_url, body, base }) => ({ number, url: html_url, body: body ?? "", base: base.ref }));

const updatedSchema = z
  .object({
    number: z.int(),
    state: z.string(),
    updated_at: z.iso.datetime(),
    labels: z.array(z.object({ name: z.string() })),
    pull_request: z.unknown().optional(),
  })
  .transform(({ number, state, updated_at, labels, pull_request }) => ({
    number,
    updatedAt: updated_at,
    openIssueLabels: state === "open" && !pull_request ? labels.map(({ name }) => name.toLowerCase()) : [],
  }));

const threadReplySchema = z.object({
  viewer: z.object({ login: z.string() }),
  repository: z.object({ issueOrPullRequest: z.looseObject({}).nullable() }).nullable(),
});
const reviewReplySchema = z.object({
  node: z.object({ repository: z.object({ nameWithOwner: z.string() }), comments: pageOf(reviewCommentSchema) }),
});

function toProblem(error: unknown): calls.Problem {
  if (error instanceof GithubFailure) return error.problem;
  return {
    kind: "failed",
    text: error instanceof z.ZodError ? "GitHub's answer cannot be read." : explainError(error),
  };
}

export function githubMethods({ installed: { name: box, walls }, store, send, log, logFolder }: Parts): Handler[] {
  const repository = githubRepository(walls.repository.url) ?? "";
  const [owner, name] = repository.split("/");
  const api = createApi(send, log);
  const record = deliveryLog(logFolder, repository);

  function connect() {
    if (!repository) throw new GithubFailure({ kind: "off", text: "This box's repository is not on GitHub." });
    // Its writes go past the gate, so nothing tells them from the owner's.
    if (isTrusted(walls)) throw new GithubFailure({ kind: "off", text: "A trusted box's tasks do not use GitHub." });
    const token = store.github(repository)?.token;
    if (!token) throw new GithubFailure({ kind: "no-login", text: `There is no GitHub login for ${repository}.` });
    let last: GithubReply | undefined;
    const request = async (what: Parameters<typeof api>[1]) => {
      last = await api(token, what);
      return last;
    };
    return {
      time: () => new Date(Date.parse(String(last?.headers.date)) || Date.now()).toISOString(),
      get: (path: string, options: { etag?: string; expected?: number } = {}) =>
        request({ target: `/repos/${repository}${path}`, ...options }),
      query: async (query: string, variables: object): Promise<unknown> =>
        Object((await request({ method: "POST", target: "/graphql", body: { query, variables } })).json).data,
      async write(write: Write, method: string, path: string, body: Record<string, string>): Promise<unknown> {
        const note = (outcome: Change["outcome"], url?: string) =>
          record({ ...write, outcome, title: readTitle(body), url });
        const { json } = await request({ method, target: `/repos/${repository}${path}`, body }).catch((error) => {
          if (!isProblem(error, "rate-limit")) note(isProblem(error, "failed") ? "unknown" : "failed");
          throw error;
        });
        note("done", z.object({ html_url: z.string() }).safeParse(json).data?.html_url);
        return json;
      },
    };
  }
  type Github = ReturnType<typeof connect>;

  const serve = <Request, Value>(
    call: calls.GithubCall<Request, Value>,
    run: (request: Request, github: Github) => Promise<NoInfer<Value>>,
  ) =>
    implement(call, async (request) => {
      try {
        const github = connect();
        return { value: await run(request, github), time: github.time() };
      } catch (error) {
        return { problem: toProblem(error) };
      }
    });

  const marked = ({ task, body }: { task: string; body: string }) => `${taskMark(box, task)}\n\n${body}`;
  const editPull = async (github: Github, action: Write["action"], number: number, fields: Record<string, string>) =>
    pullSchema.parse(await github.write({ type: "pull-request", action }, "PATCH", `/pulls/${number}`, fields));

  return [
    serve(calls.ACCESS, async () => ({ repository })),
    serve(calls.DEFAULT_BRANCH, async (_, { get }) => {
      return z.object({ default_branch: z.string() }).parse((await get("")).json).default_branch;
    }),
    serve(calls.BRANCH_TIP, async ({ branch }, { get }) => {
      if (judgeRefName(`refs/heads/${branch}`)) return null;
      const path = `/git/ref/heads/${branch.split("/").map(encodeURIComponent).join("/")}`;
      const { status, json } = await get(path, { expected: 404 });
      return status === 404 ? null : z.object({ object: z.object({ sha: z.hex() }) }).parse(json).object.sha;
    }),
    serve(calls.CAN_WRITE, async ({ login }, { get }) => {
      const { status, json } = await get(`/collaborators/${login}/permission`, { expected: 404 });
      // GitHub gives the maintain role as "write", and the triage role as "read".
      return status !== 404 && ["admin", "write"].includes(z.object({ permission: z.string() }).parse(json).permission);
    }),
    serve(calls.LIST_UPDATED, async ({ page, etag, label }, { get }) => {
      const which = label ? `state=open&labels=${encodeURIComponent(label)}` : "state=all";
      const path = `/issues?${which}&sort=updated&direction=desc&per_page=${PAGE_SIZE}&page=${page}`;
      const { status, headers, json } = await get(path, { etag, expected: 304 });
      if (status === 304) return null;
      const items = z.array(updatedSchema).max(PAGE_SIZE).parse(json);
      const tag = z.string().max(200).safeParse(headers.etag).data;
      return { items, hasMore: String(headers.link).includes('rel="next"'), etag: tag };
    }),
    serve(calls.READ_THREAD, async (request, { query }) => {
      const reply = threadReplySchema.parse(await query(THREAD_QUERY, { ...request, owner, name }));
      if (!reply.repository) throw new GithubFailure({ kind: "missing", text: `GitHub does not show ${repository}.` });
      const found = reply.repository.issueOrPullRequest;
      return found && { viewer: reply.viewer.login, thread: threadSchema.parse({ state: found.issueState, ...found }) };
    }),
    serve(calls.READ_REVIEW, async (request, { query }) => {
      const { node } = reviewReplySchema.parse(await query(REVIEW_QUERY, request));
      if (node.repository.nameWithOwner.toLowerCase() === repository.toLowerCase()) return node.comments;
      throw new GithubFailure({ kind: "missing", text: `That review is not in ${repository}.` });
    }),
    serve(calls.FIND_PULL, async ({ branch }, { get }) => {
      const { json } = await get(`/pulls?state=open&head=${encodeURIComponent(`${owner}:${branch}`)}&per_page=1`);
      return z.array(pullSchema).parse(json)[0] ?? null;
    }),
    serve(calls.OPEN_PULL, async (request, { write }) => {
      const fields = { title: request.title, head: request.branch, base: request.base, body: marked(request) };
      return pullSchema.parse(await write({ type: "pull-request", action: "open" }, "POST", "/pulls", fields));
    }),
    serve(calls.DESCRIBE_PULL, (request, github) =>
      editPull(github, "edit", request.number, { body: marked(request) }),
    ),
    serve(calls.RETARGET_PULL, ({ number, base }, github) => editPull(github, "edit", number, { base })),
    serve(calls.CLOSE_PULL, ({ number }, github) => editPull(github, "close", number, { state: "closed" })),
    serve(calls.COMMENT, async (request, { write }) => {
      const path = `/issues/${request.number}/comments`;
      await write({ type: "comment", action: "open" }, "POST", path, { body: marked(request) });
      return {};
    }),
  ];
}

export const serveGithubCalls = (parts: Parts) => serveWarden(githubMethods(parts), calls.GITHUB_SOCKET);
