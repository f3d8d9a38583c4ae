import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { isBound, placeholderFor, type Secret } from "../secret.ts";

/** The lines of sh that give the box its secrets: a placeholder for each that is bound to a host, or else the value. */
export function variablesFile(secrets: readonly Secret[]): string {
  const variables = secrets.map(
    (secret) => [secret.name, isBound(secret) ? placeholderFor(secret.name) : secret.value] as const,
  );
  // uv and others bring their own list of authorities, and would miss the box's.
  const bundle = secrets.some(isBound) ? [["SSL_CERT_FILE", BOX_ENVIRONMENT.NODE_EXTRA_CA_CERTS] as const] : [];
  return [...variables, ...bundle].map(([name, value]) => `export ${name}=${shellWord(value)}\n`).join("");
}
