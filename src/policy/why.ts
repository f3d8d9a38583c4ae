import { GATE_HOST, MODEL_HOST } from "../box/paths.ts";
import type { WhyAnswer } from "../network/why-answer.ts";
import { explain } from "./explain.ts";
import { type Host, parseAuthority } from "./host.ts";
import { type Decision, judge, type Policy } from "./judge.ts";
import { isTrusted } from "./profile.ts";
import { allow, isTaskRule, refuse } from "./rules.ts";
import type { Walls } from "./schema.ts";

export type Target = { host: Host; port: number | undefined };

const SCHEME_PORTS = new Map(
  Object.entries({
    ...{ http: 80, ws: 80, https: 443, wss: 443, ssh: 22, sftp: 22, git: 9418, ftp: 21, smtp: 25, rsync: 873 },
    ...{ postgres: 5432, postgresql: 5432, mysql: 3306, redis: 6379, mongodb: 27017, amqp: 5672, ldap: 389 },
  }),
);

/** Reads a host, `host:port`, an address, a URL, or git's `user@host:path`. Undefined if it is none of them. */
export function parseTarget(typed: string): Target | undefined {
  const [, scheme, rest = ""] = /^(?:([a-z][a-z\d+.-]*):\/\/)?(.*)$/is.exec(typed.trim()) ?? [];
  const withUser = rest.split(/[/\\?#]/, 1)[0] ?? "";
  const authority = withUser.slice(withUser.lastIndexOf("@") + 1);
  const target = parseAuthority(authority);
  if (scheme) {
    const port = target?.port ?? SCHEME_PORTS.get(scheme.toLowerCase().replace(/^.*\+/, ""));
    return target && port !== undefined ? { host: target.host, port } : undefined;
  }
  if (authority === withUser) return target;
  const overSsh = target ?? parseAuthority(authority.split(":", 1)[0] ?? "");
  return overSsh && { host: overSsh.host, port: overSsh.port ?? 22 };
}

export function isGateName(name: string): boolean {
  return name === GATE_HOST || name === MODEL_HOST;
}

/** The gate's verdict on a target, with no connection made. A target with no port is judged as the web. */
export async function why(
  target: Target | undefined,
  policy: Policy,
  lookUp: Parameters<typeof judge>[3],
): Promise<WhyAnswer> {
  // These depend on who asks and not on the host, so they are asked about by name.
  const name = target?.host.text ?? "";
  if (isTaskRule(name)) return { allowed: false, ...explain(name, {}), rule: name };
  const excepted = policy.exceptions.find(
    (pair) => pair.host.text === target?.host.text && [80, 443].includes(pair.port),
  );
  const port = target?.port ?? excepted?.port ?? 443;
  let decision: Decision;
  if (!target) decision = { ...refuse("bad-host"), addresses: [] };
  else if (isGateName(target.host.text)) decision = { ...allow("gate"), addresses: [] };
  else decision = await judge(target.host, port, policy, lookUp);
  const subject = target && { host: target.host.text, port, address: decision.addresses[0] };
  return {
    allowed: decision.verdict === "allowed",
    ...explain(decision.rule, subject ?? {}),
    rule: decision.rule,
    ...subject,
  };
}

/** The verdict for a trusted box, whose traffic passes no gate. Undefined for a box that has walls. */
export function whyIfTrusted(typed: string, walls: Walls): WhyAnswer | undefined {
  if (!isTrusted(walls)) return undefined;
  const target = parseTarget(typed);
  if (!target) return { allowed: false, ...explain("bad-host", {}), rule: "bad-host" };
  return {
    allowed: true,
    reason: "The box is trusted, so it is on the engine's network and no rule checks its traffic.",
    change: 'To have the rules apply, set profile = "walled" in walls.toml and run `walledbox apply`.',
    rule: "trusted",
    host: target.host.text,
    port: target.port ?? 443,
  };
}

export const MAX_TARGET_LENGTH = 2000;

/** The request that asks the gate about a target. Only its start can hold the host. */
export function whyPath(typed: string): string {
  return `/why?${new URLSearchParams({ target: typed.slice(0, MAX_TARGET_LENGTH) })}`;
}
