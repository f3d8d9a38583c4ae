import * as z from "zod";
import { tryParseJson } from "../../../lib/lines.ts";
import { holdJsonBody } from "../../gate/json-body.ts";
import { withoutToken } from "../../git-authorization.ts";
import { malformed, type Refusal } from "../../refusal.ts";
import { GIT_HOST } from "../hosts.ts";
import { refuse } from "./refusal.ts";
import type { RepositoryCall } from "./repository-call.ts";

const LFS_JSON = "application/vnd.git-lfs+json";

const batchSchema = z.looseObject({ operation: z.enum(["download", "upload"]) });

/**
 * Passes on the request in which git-lfs asks where objects are kept. The box then goes there by itself, with the
 * short-lived pass in the reply. `uploadRefusal` is the answer to an upload, if none is allowed.
 */
export async function serveLfsBatch(
  call: Pick<RepositoryCall, "exchange" | "upstream" | "holdBody">,
  target: string,
  uploadRefusal: Refusal | undefined,
): Promise<void> {
  const { exchange, upstream } = call;
  const body = await holdJsonBody(call, refuse);
  if (!body) return;
  const batch = batchSchema.safeParse(tryParseJson(body.toString())).data;
  if (!batch) return refuse(exchange, malformed("the body must be an LFS batch request"));
  if (batch.operation === "upload" && uploadRefusal) return refuse(exchange, uploadRefusal);
  const held = await upstream.submit(target, Buffer.from(JSON.stringify(batch)), LFS_JSON);
  if (!held) return;
  const { token } = upstream;
  if (!token) return upstream.handOn(held);
  // An LFS server may hand back the caller's own credential as that pass. Writing the JSON again undoes any escapes.
  const text = JSON.stringify(tryParseJson(held.body.toString()) ?? { message: "GitHub's reply was not JSON." });
  const own = `//${GIT_HOST}${target.replace(/batch$/, "")}`;
  // Steps that come back to the repository itself must come through the gate, for the token.
  const cleaned = withoutToken(text, token).replaceAll(`"https:${own}`, `"http:${own}`);
  upstream.handOn({ ...held, body: Buffer.from(cleaned) });
}
