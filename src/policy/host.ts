import { orElse } from "../lib/or-else.ts";

/** A name in lower-case ASCII with no final dot, or an address in its one canonical spelling. */
export type Host = { kind: "name" | "address"; text: string };

const NAME = /^[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*$/;
const MAX_NAME_LENGTH = 253;

function normalizeHostname(text: string): string | undefined {
  return orElse(() => new URL(`http://${text}/`).hostname, undefined);
}

function parseIpv6(text: string): Host | undefined {
  const bare = /^([0-9a-f:.]+)(?:%[\w.-]+)?$/i.exec(text.replace(/^\[(.*)\]$/, "$1"))?.[1];
  const canonical = bare && normalizeHostname(`[${bare}]`);
  return canonical ? { kind: "address", text: canonical.slice(1, -1) } : undefined;
}

/** Reads a host as browsers and curl do, so that `127.1` and `2130706433` are the address that they would reach. */
export function parseHost(text: string): Host | undefined {
  if (text.length > 4 * MAX_NAME_LENGTH) return undefined;
  if (text.includes(":")) return parseIpv6(text);
  if (/[\s\p{Cc}/\\?#@%]/u.test(text)) return undefined;
  const name = normalizeHostname(text)?.replace(/\.$/, "");
  if (!name || name.length > MAX_NAME_LENGTH || !NAME.test(name)) return undefined;
  return { kind: /^[\d.]+$/.test(name) ? "address" : "name", text: name };
}

/** Reads `host`, `host:port` or `[address]:port`. Whether the port is a possible one is for the judge to say. */
export function parseAuthority(text: string): { host: Host; port: number | undefined } | undefined {
  const withPort = /^(\[[^\]]*\]|[^:]*):(\d{1,10})$/.exec(text);
  const host = parseHost(withPort?.[1] ?? text);
  return host && { host, port: withPort ? Number(withPort[2]) : undefined };
}

export function formatAuthority(host: string, port?: number): string {
  if (port === undefined) return host;
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The canonical spelling of an entry of `allow` or `deny`: a host, or `*.` and a name. */
export function parsePattern(text: string): string | undefined {
  if (!text.startsWith("*.")) return parseHost(text)?.text;
  const host = parseHost(text.slice(2));
  return host?.kind === "name" ? `*.${host.text}` : undefined;
}

/** `*.example.com` matches every name below example.com, however deep, but not example.com itself. */
export function isListed(host: Host, patterns: ReadonlySet<string>): boolean {
  if (patterns.has(host.text)) return true;
  if (host.kind === "address") return false;
  for (let dot = host.text.indexOf("."); dot !== -1; dot = host.text.indexOf(".", dot + 1)) {
    if (patterns.has(`*${host.text.slice(dot)}`)) return true;
  }
  return false;
}

export function isLocalhost(name: string): boolean {
  return name === "localhost" || name.endsWith(".localhost");
}
