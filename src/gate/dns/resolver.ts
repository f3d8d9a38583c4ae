import { lookup, Resolver } from "node:dns/promises";
import { errorCode } from "../../lib/failure.ts";
import type { Lookup } from "../../policy/judge.ts";

export type LookUp = (name: string, isOwners: boolean) => Promise<Lookup>;

const MAX_CACHED = 2048;
const MAX_ADDRESSES = 8;
const MIN_TTL_S = 1;
const MAX_TTL_S = 60;
const RESOLV_CONF_TTL_MS = 10_000;

type Found = { result: Lookup; ttlS: number };

/** Looks names up, and keeps the answers for their time to live. `servers` replaces those of /etc/resolv.conf. */
export function createResolver(servers?: string[]): LookUp {
  const cache = new Map<string, { result: Promise<Lookup>; expiresMs: number }>();
  let current: { resolver: Resolver; expiresMs: number } | undefined;

  // A resolver reads resolv.conf once, and a laptop changes networks.
  function resolver(): Resolver {
    if (!current || current.expiresMs < Date.now()) {
      current = { resolver: new Resolver({ timeout: 1000, tries: 2 }), expiresMs: Date.now() + RESOLV_CONF_TTL_MS };
      if (servers) current.resolver.setServers(servers);
    }
    return current.resolver;
  }

  // Not getaddrinfo: its four threads would let a few slow names stall the rest, and it adds the owner's search domains.
  async function fromDns(name: string): Promise<Found> {
    const records = await resolver()
      .resolve4(name, { ttl: true })
      .catch((error) => (errorCode(error) === "ENODATA" ? [] : Promise.reject(error)))
      .then((found) => (found.length > 0 ? found : resolver().resolve6(name, { ttl: true })));
    return { result: records.map(({ address }) => address), ttlS: Math.min(...records.map(({ ttl }) => ttl)) };
  }

  // A name that the owner wrote may be in /etc/hosts, or need a search domain.
  async function fromSystem(name: string): Promise<Found> {
    const records = (await lookup(name, { all: true })).sort((one, other) => one.family - other.family);
    return { result: records.map(({ address }) => address), ttlS: 5 };
  }

  async function find(name: string, isOwners: boolean): Promise<Found> {
    try {
      return await (isOwners && !servers ? fromSystem(name) : fromDns(name));
    } catch (error) {
      const isMissing = ["ENOTFOUND", "ENODATA", "EBADNAME"].includes(errorCode(error) ?? "");
      return { result: isMissing ? "no-such-name" : "lookup-failed", ttlS: MIN_TTL_S };
    }
  }

  return (name, isOwners) => {
    const key = isOwners ? `owner ${name}` : name;
    const cached = cache.get(key);
    if (cached && cached.expiresMs > Date.now()) return cached.result;
    if (cache.size >= MAX_CACHED) cache.clear();
    const entry = {
      expiresMs: Number.POSITIVE_INFINITY,
      result: find(name, isOwners).then(({ result, ttlS }) => {
        entry.expiresMs = Date.now() + Math.min(Math.max(ttlS, MIN_TTL_S), MAX_TTL_S) * 1000;
        return typeof result === "string" ? result : result.slice(0, MAX_ADDRESSES);
      }),
    };
    cache.set(key, entry);
    return entry.result;
  };
}
