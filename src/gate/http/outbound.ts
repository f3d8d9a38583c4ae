import type { OutgoingHttpHeaders } from "node:http";
import { type Host, parseHost } from "../../policy/host.ts";
import type { Decision } from "../../policy/judge.ts";
import { allow, fail } from "../../policy/rules.ts";
import type { Context } from "../context.ts";
import type { UpstreamRequest } from "../route.ts";
import { endToEnd, getHeaderValues, without } from "./headers.ts";
import type { Outgoing } from "./upstream.ts";

/** A request that is ready to go out, but has not been judged. */
export type Outbound = Omit<Outgoing, "host" | "addresses"> & { host: Host; namedByOwner?: boolean; listed?: boolean };

export async function judgeOutbound({ host, port, namedByOwner, listed }: Outbound, gate: Context): Promise<Decision> {
  if (!namedByOwner) return gate.decide(host, port, listed);
  const found = host.kind === "address" ? [host.text] : await gate.lookUp(host.text, true);
  if (typeof found !== "string") return { ...allow("named-in-walls"), addresses: found };
  return { ...(gate.policy().proxyTakesNames ? allow("named-in-walls") : fail(found)), addresses: [] };
}

function toRawHeaders(headers: OutgoingHttpHeaders): string[] {
  return Object.entries(headers).flatMap(([name, values]) =>
    [values ?? []].flat().flatMap((value) => [name, String(value)]),
  );
}

/** The headers and body to send, with framing that is right whatever the route passed on. */
function framed({ origin, method, headers, body }: UpstreamRequest) {
  const given = ["Host", origin.host, ...endToEnd(toRawHeaders(headers), ["host", "expect", "transfer-encoding"])];
  if (!Buffer.isBuffer(body)) {
    const hasLength = getHeaderValues(given, "content-length").length > 0;
    return { headers: hasLength ? given : [...given, "Transfer-Encoding", "chunked"], body };
  }
  const unframed = without(given, ["content-length"]);
  if (body.length === 0 && (method === "GET" || method === "HEAD")) return { headers: unframed, body: undefined };
  return { headers: [...unframed, "Content-Length", String(body.length)], body };
}

export function prepareOutbound(upstream: UpstreamRequest): Outbound {
  const { origin, namedByOwner, listed, method, target } = upstream;
  const host = parseHost(origin.hostname);
  if (!host) throw new Error(`${origin.hostname} is neither a name nor an address`);
  const isTls = origin.protocol === "https:";
  const port = Number(origin.port || (isTls ? 443 : 80));
  return { host, port, isTls, namedByOwner, listed, method, target, ...framed(upstream) };
}
