import type { OutgoingHttpHeaders } from "node:http";
import type { UpstreamRequest } from "../../gate/route.ts";
import type { WireFormat } from "../provider.ts";
import { findService } from "../services/index.ts";
import type { ProviderLogin } from "../services/service.ts";

/** `path` is one of the gate's own, such as "/messages". With no body, it is a GET. */
type Call = { format: WireFormat; path: string; model?: string; headers: OutgoingHttpHeaders; body?: Buffer };

/** A request to the address in a login, with that login's credential. No other code adds a provider's key. */
export function modelRequest(provider: string, login: ProviderLogin, call: Call): UpstreamRequest {
  const { format, path, model = "", body } = call;
  const service = findService(provider);
  const url = new URL(login.url);
  // Only the owner picks the workspace, which has a spending limit of its own.
  const { "anthropic-workspace-id": _, ...headers } = call.headers;
  return {
    origin: new URL(url.origin),
    namedByOwner: true,
    method: body ? "POST" : "GET",
    target: `${url.pathname.replace(/\/+$/, "")}${service.prefix(format, model)}${path}`,
    headers: service.sign({ ...headers, "accept-encoding": "identity" }, login, format),
    body: body ?? Buffer.alloc(0),
  };
}
