import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { shortHash } from "../lib/short-hash.ts";
import { writeAtomically } from "../lib/write-atomically.ts";
import type { Installed } from "../policy/installed.ts";

/** How the owner's walls say that the outside is reached. */
export type Outbound = Pick<Installed, "walls" | "extraCa">;

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

/** The variables that send a build or a download through the upstream proxy, if there is one. */
export function proxyVariables(outbound: Outbound | undefined, env: NodeJS.ProcessEnv): Record<string, string> {
  const proxy = outbound?.walls.network.upstream_proxy;
  if (!proxy) return {};
  // walls.toml may hold no password, but the owner's own variable for the same proxy can.
  const isSameProxy = (url = "") => URL.canParse(url) && new URL(url).host === new URL(proxy).host;
  const url = PROXY_VARIABLES.map((name) => env[name]).find(isSameProxy) ?? proxy;
  return Object.fromEntries(PROXY_VARIABLES.map((name) => [name, url]));
}

/** The environment for a download on the owner's machine. Extra CAs are added to those it trusts already. */
export function downloadEnvironment(outbound: Outbound | undefined, cache: string): NodeJS.ProcessEnv {
  const env = { ...process.env, ...proxyVariables(outbound, process.env) };
  if (!outbound?.extraCa) return env;
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, CURL_CA_BUNDLE } = process.env;
  const files = new Set([NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, CURL_CA_BUNDLE, "/etc/ssl/certs/ca-certificates.crt"]);
  const trusted = [...files].map((file) => (file && existsSync(file) ? readFileSync(file, "utf8") : ""));
  const bundle = [...rootCertificates, ...trusted, outbound.extraCa].join("\n");
  const path = join(cache, `ca-${shortHash(bundle)}.pem`);
  mkdirSync(cache, { recursive: true });
  // Another start may read it at any moment.
  if (!existsSync(path)) writeAtomically(path, bundle);
  return { ...env, SSL_CERT_FILE: path, CURL_CA_BUNDLE: path, npm_config_cafile: path };
}
