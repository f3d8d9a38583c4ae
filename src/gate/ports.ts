import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { PATHS } from "../box/paths.ts";
import { joinStreams, onDatagram, sendDatagram } from "../lib/datagrams.ts";
import { errorMessage } from "../lib/failure.ts";
import type { Installed } from "../policy/installed.ts";
import { describePort, gateListenAddress, isOnLoopback, listPorts, type Port, standInFor } from "../policy/ports.ts";
import type { Log } from "./log/log.ts";

// Published ports. The gate takes each client, logs it, and hands it to the relay in the box's network.

const MAX_CLIENTS = 1024;
const UDP_IDLE_MS = 120_000;

/** The engine's bridge is shared. What is forwarded from its machine comes from the bridge's first address. */
function isOtherContainer(client: string): boolean {
  return Object.values(networkInterfaces())
    .flat()
    .some((own) => {
      if (own?.family !== "IPv4" || own.internal || !own.cidr || !ipaddr.IPv4.isValid(client)) return false;
      const router = ipaddr.IPv4.networkAddressFromCIDR(own.cidr)
        .octets.map((octet, index) => octet + Number(index === 3))
        .join(".");
      return client !== router && ipaddr.IPv4.parse(client).match(ipaddr.IPv4.parseCIDR(own.cidr));
    });
}

/** Undefined if the client is refused, or cannot be logged. */
function toRelay(log: Log, port: Port, client: string): Socket | undefined {
  const { protocol, inner } = port;
  const entry = { kind: "inbound", protocol, port: inner, address: client } as const;
  if (isOnLoopback(port) && isOtherContainer(client))
    return void log.record({ ...entry, verdict: "refused", rule: "loopback-port" });
  const from = standInFor(client);
  if (!log.record({ ...entry, verdict: "allowed", rule: "published-port", standIn: from })) return undefined;
  const relay = connect({ path: PATHS.relaySocket, allowHalfOpen: true });
  relay.write(`${JSON.stringify({ protocol, port: inner, from })}\n`);
  return relay;
}

function tcpListener(log: Log, port: Port): Server {
  const server = createServer(
    { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 },
    (client) => {
      const relay = client.remoteAddress && toRelay(log, port, client.remoteAddress);
      if (!relay) return void client.destroy();
      joinStreams(client, relay);
      client.on("close", () => relay.destroySoon());
    },
  );
  server.maxConnections = MAX_CLIENTS;
  return server;
}

/** The box can answer only a client that has lately sent to it. */
function udpListener(log: Log, port: Port, type: "udp4" | "udp6"): UdpSocket {
  const clients = new Map<string, { relay: Socket; idle: NodeJS.Timeout }>();
  const socket = createSocket(type, (datagram, { address, port: clientPort }) => {
    const key = `${address} ${clientPort}`;
    const relay =
      clients.has(key) || clients.size >= MAX_CLIENTS || clientPort === 0 ? undefined : toRelay(log, port, address);
    if (relay) {
      const idle = setTimeout(() => relay.destroy(), UDP_IDLE_MS);
      clients.set(key, { relay, idle });
      relay.on("error", () => {}).on("end", () => relay.destroy());
      relay.on("close", () => {
        clearTimeout(idle);
        clients.delete(key);
      });
      onDatagram(relay, (answer) => socket.send(answer, clientPort, address, () => {}));
    }
    const client = clients.get(key);
    client?.idle.refresh();
    if (client) sendDatagram(client.relay, datagram);
  });
  return socket;
}

export async function openPorts({ walls, gateNetwork }: Installed, log: Log): Promise<void> {
  for (const [index, port] of listPorts(walls).entries()) {
    const where = gateListenAddress(port, index, gateNetwork);
    const listener =
      port.protocol === "tcp"
        ? tcpListener(log, port).listen(where)
        : udpListener(log, port, where.host.includes(":") ? "udp6" : "udp4").bind(where.port, where.host);
    await once(listener, "listening").catch((error) => {
      throw new Error(`The port ${describePort(port)} cannot be opened: ${errorMessage(error)}`);
    });
    listener.on("error", (error) => console.error(`The port ${describePort(port)}: ${error.message}`));
  }
}
