import type { Connection } from "../lib/bare-socket.ts";
import type { ClusterHosts } from "../policy/cluster-hosts.ts";
import { type Host, parseHost } from "../policy/host.ts";
import { buildPolicy, type Decision, judge, type Policy, type Port } from "../policy/judge.ts";
import type { Network } from "../policy/network.ts";
import { GATE_LIMITS, refuse } from "../policy/rules.ts";
import { type BoundSecrets, NO_SECRETS } from "./bound-secrets.ts";
import { createDialler, type Dialler, type DiallerOptions } from "./dial.ts";
import type { LookUp } from "./dns/resolver.ts";
import { createStandIns, type StandIns } from "./dns/stand-ins.ts";
import type { Entry, Log } from "./log/log.ts";

/** What every listener shares. */
export type Context = {
  log: Log;
  standIns: StandIns;
  dialler: Dialler;
  lookUp: LookUp;
  secrets: BoundSecrets;
  policy(): Policy;
  /** `isListed` counts the host as being on the allowlist. */
  decide(host: Host, port: Port, isListed?: boolean): Promise<Decision>;
  /** Counts a new connection from the box. False, and logged, if it is one too many. */
  admit(socket: Connection, subject: Pick<Entry, "kind" | "port">): boolean;
  /** Where the box meant this connection to go. The door's rules put the address dialled in place of the source. */
  dialledBy(socket: Connection): Host | undefined;
};

export type ContextOptions = Pick<DiallerOptions, "extraCa" | "proxyLogin" | "connect" | "connectBare"> & {
  network: Network;
  log: Log;
  lookUp: LookUp;
  secrets?: BoundSecrets;
  /** The owner's addresses with their prefixes. Asked again every few seconds, since a laptop changes networks. */
  ownerNetworks(): string[];
  cluster?: ClusterHosts;
};

const POLICY_TTL_MS = 2000;

export function createContext(options: ContextOptions): Context {
  const { network, log, lookUp } = options;
  const load = () => ({ policy: buildPolicy(network, options.ownerNetworks(), options.cluster), atMs: Date.now() });
  let loaded = load();
  let connections = 0;
  let lookups = 0;
  const standIns = createStandIns(loaded.policy.exceptions);

  function policy() {
    if (Math.abs(Date.now() - loaded.atMs) > POLICY_TTL_MS) loaded = load();
    return loaded.policy;
  }

  const release = () => void connections--;
  const ignore = () => {};

  return {
    log,
    standIns,
    lookUp,
    secrets: options.secrets ?? NO_SECRETS,
    policy,
    dialler: createDialler({ ...options, policy }),
    async decide(host, port, isListed = false) {
      // A lookup is itself a message to the outside, so none is made that could not be logged.
      if (log.isBroken()) return { ...refuse("log-unwritable"), addresses: [] };
      // A connection that the box resets leaves its lookup behind, so these are bounded too.
      const limit = GATE_LIMITS.lookups + (port === "any" ? 0 : GATE_LIMITS.connections);
      if (lookups >= limit) return { ...refuse("too-many-lookups"), addresses: [] };
      lookups++;
      try {
        return await judge(host, port, isListed ? { ...policy(), allowlist: "off" } : policy(), lookUp);
      } finally {
        lookups--;
      }
    },
    admit(socket, subject) {
      // An error closes the socket, and whoever holds it acts on that.
      socket.on("error", ignore);
      if (connections >= GATE_LIMITS.connections) {
        log.record({ ...subject, ...refuse("too-many-connections"), address: socket.remoteAddress });
        return false;
      }
      connections++;
      socket.once("close", release);
      return true;
    },
    dialledBy(socket) {
      const address = socket.remoteAddress ?? "";
      return parseHost(standIns.nameOf(address) ?? address);
    },
  };
}
