import * as z from "zod";
import { addressPolicy, isRange, judgeAddress, overlapsClosedRange } from "./address.ts";
import { isLocalhost, parseAuthority, parsePattern } from "./host.ts";

const MAX_EXCEPTIONS = 64;

function isHostAndPort(text: string): boolean {
  const { host, port = 0 } = parseAuthority(text) ?? {};
  return host !== undefined && !host.text.includes(":") && port >= 1 && port <= 65535;
}

function canBeOpened(text: string): boolean {
  const host = parseAuthority(text)?.host;
  if (host?.kind !== "address") return host !== undefined && !isLocalhost(host.text);
  const { rule } = judgeAddress(host.text, addressPolicy([], []));
  return !["loopback", "link-local", "multicast", "cloud-metadata"].includes(rule);
}

function isProxyAddress(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.pathname === "/" && !url.search && !url.hash;
}

const PATTERN_HINT =
  'must be a name such as "example.com" or "*.example.com", or an address, with no scheme, port or path';
const patternsSchema = z.array(z.string().refine((text) => parsePattern(text) !== undefined, PATTERN_HINT)).default([]);

const exceptionSchema = z
  .string()
  .refine(isHostAndPort, {
    error: 'must be a name or IPv4 address and a port, such as "db.example.com:5432"',
    abort: true,
  })
  .refine(canBeOpened, "must be another machine's address, not a loopback, link-local, multicast or metadata one");

const rangeSchema = z
  .string()
  .refine(isRange, { error: 'must be an address range such as "198.18.0.0/15"', abort: true })
  .refine(
    (text) => !overlapsClosedRange(text),
    "must be a range with no loopback, link-local or multicast address in it",
  );

export const networkSchema = z.strictObject({
  mode: z
    .enum(["public", "allowlist"], 'must be "public" or "allowlist"')
    .default("public")
    .describe('"public" lets the box reach the whole public web. "allowlist" narrows that to the names in allow.'),
  allow: patternsSchema.describe(
    'The allowlist. "*.example.com" is every name below example.com, but not example.com itself. ' +
      "`walledbox net --draft-allowlist` drafts one from the log.",
  ),
  report_only: z
    .boolean()
    .default(false)
    .describe("Try the allowlist without enforcing it: unlisted names pass, and are logged as report-only."),
  deny: patternsSchema.describe("Host names that are always refused, in the same format as allow."),
  exceptions: z
    .array(exceptionSchema)
    .max(MAX_EXCEPTIONS, `must be a list of at most ${MAX_EXCEPTIONS}`)
    .default([])
    .describe('Single "host:port" pairs that the box may reach over TCP, even if they are private or not the web.'),
  treat_as_public: z
    .array(rangeSchema)
    .default([])
    .describe("Address ranges to let through as if they were public, such as a VPN client's 198.18.0.0/15."),
  upstream_proxy: z
    .string()
    .refine((text) => !text.includes("@"), {
      error: "must be free of a user name and password, since the box can read this file: use `walledbox login proxy`",
      abort: true,
    })
    .refine((text) => text === "" || isProxyAddress(text), 'must be an address such as "http://proxy.example.com:3128"')
    .default("")
    .describe("An HTTP proxy through which the gate reaches the web. Leave empty for none."),
  upstream_proxy_by_address: z
    .boolean()
    .default(false)
    .describe(
      "Send the proxy the IP address that the gate checked, instead of the host name, which the proxy would resolve again. " +
        "This is stricter, but it needs working public DNS and a proxy that allows CONNECT to addresses on ports 80 and 443.",
    ),
  extra_ca_files: z
    .array(z.string().min(1))
    .default([])
    .describe("PEM or DER files of certificate authorities that the box and the gate trust as well as the usual ones."),
});

export type Network = z.output<typeof networkSchema>;

export function isAllowlistEnforced(walls: { network: Pick<Network, "mode" | "report_only"> }): boolean {
  return walls.network.mode === "allowlist" && !walls.network.report_only;
}
