import * as z from "zod";
import { GATE_HOST, MODEL_HOST } from "../box/paths.ts";
import { shortHash } from "../lib/short-hash.ts";
import { parseHost } from "../policy/host.ts";

/** Shorter text turns up by chance, so it can be neither masked nor told from a header's other words. */
export const MIN_SECRET_LENGTH = 8;
const MAX_VALUE_BYTES = 16 * 1024;

/** They would change how walledbox, the agent or a shell runs, or a shell refuses to set them. */
const RESERVED =
  /^(?:(?:WALLEDBOX_|walledbox_|ANTHROPIC_|CLAUDE_|BASH_|LD_|GIT_CONFIG).*|PATH|HOME|SHELL|USER|LOGNAME|PWD|IFS|ENV|BASH|BASHOPTS|SHELLOPTS|OPTIND|E?UID|PPID|_|IS_SANDBOX|GH_(?:CONFIG_DIR|HOST|TOKEN)|GIT_(?:DIR|WORK_TREE)|NODE_(?:OPTIONS|EXTRA_CA_CERTS)|REQUESTS_CA_BUNDLE|SSL_CERT_FILE|(?:HTTPS?|ALL)_PROXY|(?:https?|all)_proxy)$/;

/** The gate has routes of its own for these, with rules that a secret would go around. */
const ROUTED_HOSTS = ["github.com", "www.github.com", "api.github.com", GATE_HOST, MODEL_HOST];

// Each problem completes a sentence. None quotes what it was given, which may be a secret in the wrong place.

export function nameProblem(name: string): string | undefined {
  if (!/^[A-Za-z_]\w{0,127}$/.test(name)) return "must be made of letters, digits and _, and not begin with a digit";
  return RESERVED.test(name) ? "is one that walledbox, the agent or the shell uses itself" : undefined;
}

export function hostProblem(host: string): string | undefined {
  const parsed = parseHost(host);
  if (parsed?.kind !== "name" || parsed.text !== host)
    return "must be one exact name, such as api.example.com, with no port, path or wildcard";
  return ROUTED_HOSTS.includes(host) ? "has a login of its own: see `walledbox login --help`" : undefined;
}

export function valueProblem(value: string, isBound: boolean): string | undefined {
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) return `is larger than ${MAX_VALUE_BYTES / 1024} KiB`;
  if (value.includes("\0")) return "is not text";
  if (!isBound) return undefined;
  if (!/^[ -~]*$/.test(value)) return "must be one line of ASCII to go in a header";
  return value.length < MIN_SECRET_LENGTH ? `must have at least ${MIN_SECRET_LENGTH} characters` : undefined;
}

export const secretSchema = z
  .object({
    name: z.string(),
    value: z.string(),
    /** With none, the box holds the value itself. */
    hosts: z.array(z.string()),
    /** False for an ordinary setting that came with an env file. */
    isMasked: z.boolean(),
  })
  .readonly();
export type Secret = z.output<typeof secretSchema>;

export const isBound = ({ hosts }: Pick<Secret, "hosts">) => hosts.length > 0;

/** Checked when a secret is set and not when it is read, so that a stricter rule never makes a record unreadable. */
export const isValid = (secret: Secret) =>
  !nameProblem(secret.name) && !valueProblem(secret.value, isBound(secret)) && !secret.hosts.some(hostProblem);

/** It depends on the name alone, so a file that holds it keeps working when the value changes. */
export const placeholderFor = (name: string) => `walledbox-secret-${shortHash(name)}`;
