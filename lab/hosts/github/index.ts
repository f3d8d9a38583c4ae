import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { git, makeRepository } from "../../git.ts";
import { createRecord, type SeenRequest, seenRequest } from "../record.ts";
import { LOG_STORE, runLogArchive } from "./actions.ts";
import { actingOn } from "./conversation.ts";
import { LFS_STORE, serveGitHost, serveLfsStore } from "./git.ts";
import { answerGraphql } from "./graphql.ts";
import { createRateLimiter } from "./rate-limit.ts";
import { answerRest, type Reply } from "./rest.ts";
import { SAMPLE } from "./sample.ts";
import { callerOf, type Grant, openIssue, type Repository, refsOf, type World } from "./world.ts";

const MAX_RECORDED_BODY_BYTES = 64 * 1024;
const ASSET_STORE = "release-assets.githubusercontent.com";

type Acts = ReturnType<typeof actingOn>;
type Settings = Partial<
  Pick<Repository, "isPrivate" | "defaultBranch" | "movedTo" | "workflowStates" | "permissions" | "labels">
>;

/** GitHub under all its names. Tests call the functions of `control`, whose arguments and results travel as JSON. */
export function createGithub({ folder }: { folder: string }) {
  const requests = createRecord<SeenRequest & { body: string; status?: number }>();
  let clockOffsetMs = 0;
  const world: World = { repositories: new Map(), grants: new Map(), now: () => Date.now() + clockOffsetMs };
  const limiter = createRateLimiter(world.now);
  const releaseAssets = new Map<string, Buffer>();
  let lastId = 100;

  function serveApi(request: IncomingMessage, url: URL, grant: Grant | undefined, body: string): Reply {
    if (!request.headers["user-agent"]) return [403, { message: "Request forbidden by administrative rules." }];
    const limited = limiter.refusal(`${request.method} ${url.pathname}`);
    if (limited) return limited;
    if (url.pathname !== "/graphql") return answerRest(world, grant, request.method ?? "", url, body);
    return grant ? [200, answerGraphql(world, grant, body)] : [401, { message: "Requires authentication" }];
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const seen = { ...seenRequest(request), body: "", status: undefined as number | undefined };
    requests.add(seen);
    const url = new URL(`https://${seen.host}${seen.url}`);
    const body = /\/git-(upload|receive)-pack$/.test(url.pathname) ? Buffer.alloc(0) : await buffer(request);
    seen.body = body.toString("utf8", 0, MAX_RECORDED_BODY_BYTES);
    if (url.host === LFS_STORE) return serveLfsStore(world, { request, response, url, body });
    const asset = releaseAssets.get(url.pathname);
    if (asset && url.host === ASSET_STORE) return void response.end(asset);
    if (asset)
      return void response.writeHead(302, { location: `https://${ASSET_STORE}${url.pathname}?sig=made-up` }).end();
    if (url.host === LOG_STORE) return void response.end(runLogArchive());

    const caller = callerOf(world, request.headers);
    const grant = typeof caller === "object" ? caller : undefined;
    if (url.host === "github.com" && caller !== "bad")
      return serveGitHost(world, { request, response, url, grant, body });
    const [status, json, headers]: Reply =
      caller === "bad" ? [401, { message: "Bad credentials" }] : serveApi(request, url, grant, body.toString());
    response.setHeader("date", new Date(world.now()).toUTCString());
    if (grant?.expires) response.setHeader("github-authentication-token-expiration", grant.expires);
    if (grant?.scopes) response.setHeader("x-oauth-scopes", grant.scopes);
    const hash = createHash("sha256").update(`${request.headers.authorization} ${JSON.stringify(json)}`);
    const etag = request.method === "GET" && status === 200 ? `W/"${hash.digest("hex")}"` : undefined;
    if (etag) response.setHeader("etag", etag);
    seen.status = etag && request.headers["if-none-match"] === etag ? 304 : status;
    if (seen.status === 304) return void response.writeHead(304, limiter.headers()).end();
    response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...limiter.headers(), ...headers });
    response.end(JSON.stringify(json));
  }

  function named(fullName: string): Repository {
    const repository = world.repositories.get(fullName.toLowerCase());
    if (!repository) throw new Error(`The lab's GitHub has no repository ${fullName}.`);
    return repository;
  }

  const control = {
    /** Public unless `settings` says otherwise. It replaces any of that name. Gives its id. */
    addRepository(fullName: string, files: Record<string, string>, settings: Settings = {}): number {
      mkdirSync(folder, { recursive: true });
      const own = mkdtempSync(join(folder, "repository-"));
      git(own, "clone", "--quiet", "--bare", makeRepository(join(own, "source"), files), "bare.git");
      const workflows = Object.keys(files).filter((path) => path.startsWith(".github/workflows/"));
      const empty = { isPrivate: false, defaultBranch: "main", issues: [], labels: [], lfs: new Map(), now: world.now };
      const repository = { ...empty, id: ++lastId, fullName, folder: join(own, "bare.git"), workflows, ...settings };
      world.repositories.set(fullName.toLowerCase(), repository);
      return repository.id;
    },
    changeRepository: (fullName: string, settings: Settings) => void Object.assign(named(fullName), settings),
    repository(fullName: string) {
      const { id, issues, labels, lfs } = named(fullName);
      return { id, issues, labels, refs: refsOf(named(fullName)), lfsObjects: [...lfs.keys()] };
    },
    /** As if a person had opened it. Gives its number. */
    addIssue: (fullName: string, fields: Parameters<typeof openIssue>[1]) => openIssue(named(fullName), fields).number,
    /** Does one of the things in conversation.ts, as if `login` had done it on GitHub's site. */
    act<Name extends keyof Acts>(
      fullName: string,
      number: number,
      login: string,
      name: Name,
      ...args: Parameters<Acts[Name]>
    ) {
      const issue = named(fullName).issues[number - 1];
      if (!issue) throw new Error(`${fullName} has no number ${number}.`);
      return Reflect.apply(actingOn(named(fullName), issue, login)[name], undefined, args);
    },
    addReleaseAsset: (fullName: string, tag: string, name: string, base64: string) =>
      void releaseAssets.set(`/${fullName}/releases/download/${tag}/${name}`, Buffer.from(base64, "base64")),
    commitMessage: (fullName: string, id: string) => git(named(fullName).folder, "log", "-1", "--format=%B", id),
    /** Makes a token valid, or changes what it may do. */
    grant: (token: string, grant: Partial<Grant> & Pick<Grant, "repositories">) =>
      void world.grants.set(token, { rights: ["contents", "issues", "pull_requests", "actions"], ...grant }),
    revoke: (token: string) => void world.grants.delete(token),
    /** Sets GitHub's clock this far ahead of the machine's. */
    setClock(offsetMs: number): void {
      clockOffsetMs = offsetMs;
    },
    setRateLimit: limiter.set,
    /** The method and path of each request that the latest limit has refused. */
    refusedByRateLimit: limiter.refused,
    requests: requests.list,
    /** Forgets the requests and any rate limit. Repositories and tokens stay. */
    reset(): void {
      requests.clear();
      limiter.set();
    },
  };

  control.addRepository(SAMPLE.repository, SAMPLE.files, { isPrivate: true });
  control.grant(SAMPLE.token, { repositories: [SAMPLE.repository] });

  function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    return serve(request, response).catch(
      (error) => void response.writeHead(422).end(JSON.stringify({ message: `${error}` })),
    );
  }
  return { handle, control };
}
