import type { OutgoingHttpHeaders } from "node:http";
import type { UpstreamRequest } from "../../../gate/route.ts";
import type { ModelCredential } from "../../../login/gate/credential-store.ts";

const OAUTH_BETA = "oauth-2025-04-20";
const WORKSPACE_HEADER = "anthropic-workspace-id";

/** A request to the model's address, with the credential in the form that its kind takes. */
export function modelRequest(
  modelUrl: string,
  credential: ModelCredential,
  { target, headers, body }: { target: string; headers: OutgoingHttpHeaders; body: Buffer },
): UpstreamRequest {
  const url = new URL(modelUrl);
  const signed: OutgoingHttpHeaders = { ...headers, "accept-encoding": "identity", "content-length": body.length };
  // Only the owner picks the workspace, which has a spending limit of its own.
  delete signed[WORKSPACE_HEADER];
  if (credential.workspace) signed[WORKSPACE_HEADER] = credential.workspace;
  // A session that began before the owner changed the kind of login still sends the old kind's beta.
  const betas = String(headers["anthropic-beta"] ?? "")
    .split(",")
    .filter((beta) => beta !== "");
  const isOauth = (beta: string) => beta.trim().startsWith("oauth-");
  if (credential.kind === "subscription") {
    signed.authorization = `Bearer ${credential.token}`;
    if (!betas.some(isOauth)) signed["anthropic-beta"] = [...betas, OAUTH_BETA].join(",");
  } else {
    signed["x-api-key"] = credential.token;
    if (betas.some(isOauth)) signed["anthropic-beta"] = betas.filter((beta) => !isOauth(beta)).join(",");
    if (signed["anthropic-beta"] === "") delete signed["anthropic-beta"];
  }
  return {
    origin: new URL(url.origin),
    namedByOwner: true,
    method: "POST",
    target: `${url.pathname.replace(/\/+$/, "")}${target}`,
    headers: signed,
    body,
  };
}
