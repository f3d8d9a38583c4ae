import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { basename, dirname } from "node:path";
import { serveGit } from "../git-backend.ts";
import { type Grant, hasRight, type Repository, visible, type World } from "./world.ts";

export const LFS_STORE = "objects.githubusercontent.com";
const STORE_PASS = "RemoteAuth made-up-pass";

type Call = { request: IncomingMessage; response: ServerResponse; url: URL; grant: Grant | undefined; body: Buffer };

function askForLogin(response: ServerResponse): void {
  response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end("Repository not found.\n");
}

function lfsBatch({ request, response, grant, body }: Call, repository: Repository): void {
  const batch: { operation: string; objects: { oid: string; size: number }[] } = JSON.parse(body.toString());
  if (batch.operation === "upload" && !hasRight(grant, repository, "contents")) return void askForLogin(response);
  const objects = batch.objects.map(({ oid, size }) => {
    const stored = {
      href: `https://${LFS_STORE}/${repository.fullName}/${oid}`,
      header: { Authorization: STORE_PASS },
    };
    if (batch.operation === "download") return { oid, size, actions: { download: stored } };
    // Some LFS servers hand the caller's own credential back, so this one does.
    const header = { Authorization: request.headers.authorization };
    const verify = { href: `https://github.com/${repository.fullName}.git/info/lfs/objects/verify`, header };
    return { oid, size, actions: { upload: stored, verify } };
  });
  response.writeHead(200, { "content-type": "application/vnd.git-lfs+json" }).end(JSON.stringify({ objects }));
}

/** github.com: git over HTTP, and the LFS API. */
export function serveGitHost(world: World, call: Call): void {
  const { request, response, url, grant } = call;
  const [, name = "", path = ""] = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/.*)$/.exec(decodeURIComponent(url.pathname)) ?? [];
  const repository = visible(world, grant, name);
  if (!repository) return void (grant ? response.writeHead(404).end() : askForLogin(response));
  if (repository.movedTo) {
    return void response
      .writeHead(301, { location: `https://github.com/${repository.movedTo}.git${path}${url.search}` })
      .end();
  }
  if (path === "/info/lfs/objects/batch") return void lfsBatch(call, repository);
  const isWrite = /git-receive-pack|\/verify$/.test(`${path}${url.search}`);
  if (isWrite && !grant) return void askForLogin(response);
  if (isWrite && !hasRight(grant, repository, "contents"))
    return void response.writeHead(403).end("Permission denied.\n");
  if (path.startsWith("/info/lfs/")) {
    return void response.writeHead(200, { "content-type": "application/vnd.git-lfs+json" }).end("{}");
  }
  const { folder } = repository;
  serveGit(request, response, { root: dirname(folder), path: `/${basename(folder)}${path}`, user: grant && "owner" });
}

/** The other host, where LFS objects are kept. It takes only the pass from a batch reply. */
export function serveLfsStore(world: World, { request, response, url, body }: Omit<Call, "grant">): void {
  const objects = world.repositories.get(dirname(url.pathname).slice(1).toLowerCase())?.lfs;
  if (!objects || request.headers.authorization !== STORE_PASS) return void response.writeHead(403).end();
  if (request.method === "PUT") objects.set(createHash("sha256").update(body).digest("hex"), body);
  const object = objects.get(basename(url.pathname));
  response.writeHead(object ? 200 : 404).end(request.method === "GET" ? object : undefined);
}
