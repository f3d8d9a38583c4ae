import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { git, makeRepository } from "../../git.ts";
import { serveGit } from "../git-backend.ts";
import { createRecord, type SeenRequest, seenRequest } from "../record.ts";

/** GitHub under all its names. Tests call the functions of `control`, whose arguments and results travel as JSON. */
export function createGithub({ folder }: { folder: string }) {
  const requests = createRecord<SeenRequest>();
  const root = join(folder, "repositories");

  function handle(request: IncomingMessage, response: ServerResponse): void {
    requests.add(seenRequest(request));
    const path = request.url?.split("?")[0] ?? "";
    if (request.headers.host !== "github.com") response.writeHead(404).end();
    else serveGit(request, response, { root, path, user: request.headers.authorization && "owner" });
  }

  const control = {
    addRepository(fullName: string, files: Record<string, string>): void {
      const source = makeRepository(join(folder, "sources", fullName), files);
      git(folder, "clone", "--bare", source, join(root, `${fullName}.git`));
    },
    requests: requests.list,
    reset: requests.clear,
  };
  return { handle, control };
}
