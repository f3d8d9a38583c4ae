import { type Host, parseAuthority } from "../../policy/host.ts";
import { getHeaderValues } from "./headers.ts";

export type RequestTarget = {
  host: Host;
  /** Set only by a request for a whole URL. The port in a Host header does not choose where a request goes. */
  port: number | undefined;
  /** The Host header to send on. */
  authority: string;
  target: string;
};

/** Where a request is for: the URL in its first line, else its one Host header, else the address dialled. */
export function parseRequestTarget(
  url: string,
  rawHeaders: string[],
  dialled: () => Host | undefined,
): RequestTarget | undefined {
  const hosts = getHeaderValues(rawHeaders, "host");
  if (hosts.length > 1) return undefined;
  if (url.startsWith("/") || url === "*") {
    const host = hosts[0] ? parseAuthority(hosts[0])?.host : dialled();
    const authority = hosts[0] || (host?.text.includes(":") ? `[${host.text}]` : host?.text);
    return host && authority ? { host, port: undefined, authority, target: url } : undefined;
  }
  const [, authority = "", rest = ""] = /^http:\/\/(?:[^/?#]*@)?([^/?#@]*)(.*)$/i.exec(url) ?? [];
  const parsed = parseAuthority(authority);
  return parsed && { ...parsed, authority, target: rest.startsWith("/") ? rest : `/${rest}` };
}
