import { createHash } from "node:crypto";
import { isIP } from "node:net";
import * as z from "zod";

const MAX_PORTS = 64;
const WRITTEN = /^(?:(?:\[([0-9a-f:]+)\]|(\d+\.\d+\.\d+\.\d+)):)?(?:(\d{1,5}):)?(\d{1,5})(?:\/(tcp|udp))?$/i;

/** A port of the box that lasts. Clients reach it at `address` and `outer`, on the engine's machine. */
export type Port = { address: string; outer: number; inner: number; protocol: "tcp" | "udp" };

/** Reads `[ADDRESS:][OUTER:]PORT[/udp]`. Unlike Docker, it takes a missing address for loopback. */
export function parsePort(text: string): Port | undefined {
  const [, v6, v4, outer, inner, protocol] = WRITTEN.exec(text.trim()) ?? [];
  const port = { address: v6 ?? v4 ?? "127.0.0.1", outer: Number(outer ?? inner), inner: Number(inner) };
  const isValid =
    isIP(port.address) !== 0 && [port.outer, port.inner].every((number) => number >= 1 && number <= 65535);
  return isValid ? { ...port, protocol: protocol?.toLowerCase() === "udp" ? "udp" : "tcp" } : undefined;
}

export const listPorts = (walls: { ports: { publish: string[] } }) =>
  walls.ports.publish.flatMap((text) => parsePort(text) ?? []);

export const isOnLoopback = ({ address }: Port) => address.startsWith("127.") || address === "::1";

export function describePort({ address, outer, inner, protocol }: Port): string {
  return `${address.includes(":") ? `[${address}]` : address}:${outer}${outer === inner ? "" : `:${inner}`}/${protocol}`;
}

const areDistinct = (texts: string[]) => {
  const ports = listPorts({ ports: { publish: texts } });
  return new Set(ports.map(({ address, outer, protocol }) => `${address} ${outer} ${protocol}`)).size === ports.length;
};

const portSchema = z
  .string('must be text such as "8080"')
  .refine((text) => parsePort(text) !== undefined, 'must be a port such as "8080", "8080:80" or "0.0.0.0:7777/udp"');

export const portsSchema = z.strictObject({
  publish: z
    .array(portSchema)
    .max(MAX_PORTS, `must be a list of at most ${MAX_PORTS}`)
    .refine(areDistinct, "must name each outer port once")
    .default([])
    .describe(
      'Ports of the box to publish, as "[ADDRESS:][OUTER:]PORT[/udp]". Without an address, only this machine can connect; "0.0.0.0:7777" opens it to the network.',
    ),
});

/** Where the gate listens for a port. On a bridge the engine forwards to it; on the host's network it is the port itself. */
export function gateListenAddress(port: Port, index: number, gateNetwork: string): { host: string; port: number } {
  return gateNetwork === "host" ? { host: port.address, port: port.outer } : { host: "0.0.0.0", port: 20_000 + index };
}

/** Reserved, so that no real peer has such an address, and no server takes one for its own machine or network. */
export const CLIENT_RANGE = "240.0.0.0/5";

/** The address from which a client reaches the box's server. It is the same each time, and differs between clients. */
export function standInFor(client: string): string {
  const [first = 0, ...rest] = createHash("sha256").update(client).digest().subarray(0, 4);
  return [240 + (first % 8), ...rest].join(".");
}

/** The gate's first line to the relay, on each connection. */
export const arrivalSchema = z.object({ protocol: z.enum(["tcp", "udp"]), port: z.int(), from: z.ipv4() });
