import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { judgeAddress } from "../policy/address.ts";
import { formatAuthority } from "../policy/host.ts";
import type { Policy } from "../policy/judge.ts";
import type { Network } from "../policy/network.ts";
import { GATE_LIMITS } from "../policy/rules.ts";
import type { LookUp } from "./dns/resolver.ts";

/** A host and the addresses that were judged for it. It has none if only the upstream proxy can look it up. */
export type Destination = { host: string; port: number; addresses: string[] };

export type Dialler = {
  /** A stream of bytes to the destination, and the address that answered. */
  open(destination: Destination): Promise<{ socket: Socket; address: string | undefined }>;
  /** Adds TLS, and checks the certificate against `host`. */
  secure(socket: Socket, host: string): Promise<Socket>;
  /** The proxy, if plain HTTP for this destination is to be sent there as a proxy request. */
  httpProxyFor(destination: Destination): { open(): Promise<Socket>; headers(): Promise<string[]> } | undefined;
};

export type DiallerOptions = {
  network: Network;
  extraCa: string;
  lookUp: LookUp;
  policy(): Policy;
  /** `user:password` for the upstream proxy. */
  proxyLogin(): Promise<string | undefined>;
  /** Replaces the kernel's connect. */
  connect?: (address: string, port: number) => Socket;
};

const SYSTEM_CA_FILE = "/etc/ssl/certs/ca-certificates.crt";
const CONNECT_TIMEOUT_MS = 30_000;
const NEXT_ADDRESS_AFTER_MS = 3000;

export function proxyRefusal(status: number): Error {
  const hint = status === 407 ? ": the owner can run `walledbox login proxy`" : "";
  return new Error(`the upstream proxy answered ${status}${hint}`);
}

/** Waits for `event`. On an error or a timeout the socket is destroyed. */
function ready(socket: Socket, event: string, timeoutMs: number): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => socket.destroy(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    // It stays, so that an error before the next holder listens does not end the gate.
    socket.on("error", (error) => {
      clearTimeout(timer);
      reject(error);
    });
    socket.once(event, () => {
      clearTimeout(timer);
      resolve(socket);
    });
  });
}

function connectDirectly(host: string, port: number): Socket {
  // Probes keep a silent stream's place in the NAT tables on its way.
  return connectTcp({ host, port, allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 });
}

export function createDialler(options: DiallerOptions): Dialler {
  const { network, connect = connectDirectly } = options;
  const proxy = network.upstream_proxy ? new URL(network.upstream_proxy) : undefined;
  let dialling = 0;
  let secureContext: SecureContext | undefined;

  async function firstToAnswer(addresses: string[], port: number) {
    // A connection that the box resets leaves its dial behind.
    if (dialling >= GATE_LIMITS.connections) throw new Error(`${dialling} other connections are still being dialled`);
    let failure: unknown = new Error("it has no address");
    for (const address of addresses) {
      const timeoutMs = address === addresses.at(-1) ? CONNECT_TIMEOUT_MS : NEXT_ADDRESS_AFTER_MS;
      dialling++;
      try {
        return { socket: await ready(connect(address, port), "connect", timeoutMs), address };
      } catch (error) {
        failure = error;
      } finally {
        dialling--;
      }
    }
    throw failure;
  }

  function secure(socket: Socket, host: string) {
    if (!secureContext) {
      const system = existsSync(SYSTEM_CA_FILE) ? [readFileSync(SYSTEM_CA_FILE, "utf8")] : rootCertificates;
      secureContext = createSecureContext({ ca: [...system, options.extraCa].filter(Boolean) });
    }
    const servername = isIP(host) ? undefined : host;
    const secured = connectTls({ socket, host, servername, secureContext, rejectUnauthorized: true });
    return ready(secured, "secureConnect", CONNECT_TIMEOUT_MS);
  }

  async function openProxy(url: URL): Promise<Socket> {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const isTls = url.protocol === "https:";
    const found = isIP(host) ? [host] : await options.lookUp(host, true);
    if (typeof found === "string") throw new Error(`the upstream proxy ${host} was not found in DNS`);
    const { socket } = await firstToAnswer(found, Number(url.port || (isTls ? 443 : 80)));
    return isTls ? secure(socket, host) : socket;
  }

  async function proxyHeaders(): Promise<string[]> {
    const login = await options.proxyLogin();
    return login ? ["Proxy-Authorization", `Basic ${Buffer.from(login).toString("base64")}`] : [];
  }

  async function throughProxy(url: URL, { host, port, addresses }: Destination): Promise<Socket> {
    const path = formatAuthority((network.upstream_proxy_by_address && addresses[0]) || host, port);
    const headers = ["Host", path, ...(await proxyHeaders())];
    const socket = await openProxy(url);
    const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket });
    asking.on("error", (error) => socket.emit("error", error));
    asking.on("connect", ({ statusCode = 0 }, _socket, head) => {
      if (statusCode < 200 || statusCode > 299) return void socket.destroy(proxyRefusal(statusCode));
      socket.pause().unshift(head);
      socket.emit("tunnel");
    });
    asking.end();
    return ready(socket, "tunnel", CONNECT_TIMEOUT_MS);
  }

  // A private address that the owner opened is on this side of the proxy.
  function proxyFor({ addresses: [first] }: Destination): URL | undefined {
    return proxy && (!first || judgeAddress(first, options.policy()).verdict === "allowed") ? proxy : undefined;
  }

  return {
    secure,
    async open(destination) {
      const url = proxyFor(destination);
      if (!url) return firstToAnswer(destination.addresses, destination.port);
      return { socket: await throughProxy(url, destination), address: destination.addresses[0] };
    },
    httpProxyFor(destination) {
      const url = network.upstream_proxy_by_address ? undefined : proxyFor(destination);
      return url && { open: () => openProxy(url), headers: proxyHeaders };
    },
  };
}
