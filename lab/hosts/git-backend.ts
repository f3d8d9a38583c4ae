import { spawn } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import { SYSTEM_PATH } from "../programs.ts";

/**
 * Answers with the real `git http-backend`. `path` is the request's path beneath `root`, such as
 * `/sample.git/info/refs`. It takes a push only from a `user`.
 */
export function serveGit(
  request: IncomingMessage,
  response: ServerResponse,
  { root, path, user }: { root: string; path: string; user?: string },
): void {
  const env = {
    PATH: SYSTEM_PATH,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    PATH_INFO: path,
    REMOTE_USER: user,
    REQUEST_METHOD: request.method,
    QUERY_STRING: request.url?.split("?")[1] ?? "",
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    HTTP_GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "inherit"] });
  backend.on("error", () => response.destroy());
  // A refusal comes without the body having been read.
  request.pipe(backend.stdin).on("error", () => request.resume());
  request.on("error", () => backend.kill());

  let head = Buffer.alloc(0);
  backend.stdout.on("end", () => response.headersSent || response.writeHead(500).end());
  backend.stdout.on("data", function readHead(chunk: Buffer) {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf("\r\n\r\n");
    if (end === -1) return;
    const lines = head.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ", 2)));
    response.writeHead(Number.parseInt(Status, 10), headers).write(head.subarray(end + 4));
    backend.stdout.off("data", readHead).pipe(response);
    response.on("close", () => backend.stdout.destroy());
  });
}
