import { PATHS } from "../box/paths.ts";
import { type Handler, implement } from "../lib/rpc.ts";
import type { LoginStatus } from "../login/status.ts";
import { PING } from "../network/gate-client.ts";
import { GATE_STATUS } from "../network/gate-status.ts";
import type { ListenerRole } from "../network/handover.ts";
import type { Context } from "./context.ts";
import { createTcpDnsServer, createUdpDnsServer } from "./dns/server.ts";
import { createExceptionServer } from "./exception-server.ts";
import { createHttpServer } from "./http/server.ts";
import { createSender } from "./http/upstream.ts";
import { createDoorServer, type Listener } from "./listeners.ts";
import type { Route } from "./route.ts";
import { listenIn, routeForBox, serveWarden } from "./rpc-server.ts";
import { createTlsServer } from "./tls/server.ts";
import { createTerminator } from "./tls/terminate.ts";

/** The methods that a feature serves, to the box and to the warden. */
export type GatePart = { forBox: Handler[]; forWarden: Handler[] };

/** Makes the server for each kind of listener that the door opens. */
export function serversFor(gate: Context, routes: Route[]) {
  const http = { gate, routes, send: createSender(gate.dialler) };
  const forHttps = () => createHttpServer({ ...http, isTls: true });
  const terminate = createTerminator(gate, forHttps);
  const servers = {
    http: () => createHttpServer({ ...http, isTls: false }),
    tls: () => createTlsServer(gate, terminate),
    exception: (port: number) => createExceptionServer(port, gate),
    "dns-tcp": () => createTcpDnsServer(gate),
    "dns-udp": () => createUdpDnsServer(gate),
  };
  return {
    forRole: ({ kind, port }: ListenerRole): Listener => servers[kind](port),
    forBoxSocket: forHttps,
  };
}

/** Opens the gate's three Unix sockets. It opens no network port: those come from the door. */
export async function serve(
  gate: Context,
  logins: { routes: Route[]; status(): Promise<LoginStatus> },
  parts: GatePart[],
): Promise<void> {
  const ping = implement(PING, () => ({ format: 1, gate: "up" }));
  const servers = serversFor(gate, [routeForBox([ping, ...parts.flatMap((part) => part.forBox)]), ...logins.routes]);
  const door = createDoorServer(servers.forRole);
  const status = implement(GATE_STATUS, async () => ({ wired: door.isWired(), logins: await logins.status() }));
  await listenIn(PATHS.boxSockets, servers.forBoxSocket());
  await serveWarden([status, ...parts.flatMap((part) => part.forWarden)]);
  await listenIn(PATHS.doorSockets, door.server);
}
