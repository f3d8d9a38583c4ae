import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import { PATHS } from "../box/paths.ts";
import type { AgentMail } from "../inbox/gate/mail-server.ts";
import type { LoginStatus } from "../login/status.ts";
import type { ListenerRole } from "../network/handover.ts";
import type { Context } from "./context.ts";
import { createControlServer } from "./control.ts";
import { createTcpDnsServer, createUdpDnsServer } from "./dns/server.ts";
import { createExceptionServer } from "./exception-server.ts";
import { createHttpServer } from "./http/server.ts";
import { createSender } from "./http/upstream.ts";
import { createDoorServer, type Listener } from "./listeners.ts";
import { ownRoute } from "./own-route.ts";
import type { Route } from "./route.ts";
import { createTlsServer } from "./tls/server.ts";

export async function listenIn(folder: string, server: Server, name = "gate.sock"): Promise<void> {
  const path = join(folder, name);
  rmSync(path, { force: true });
  await once(server.listen(path), "listening");
  // Who may connect is decided by who mounts the folder.
  chmodSync(path, 0o666);
}

/** Makes the server for each kind of listener that the door opens. */
export function serversFor(gate: Context, routes: Route[]) {
  const http = { gate, routes, send: createSender(gate.dialler) };
  const servers = {
    http: () => createHttpServer({ ...http, isTls: false }),
    tls: () => createTlsServer(gate),
    exception: (port: number) => createExceptionServer(port, gate),
    "dns-tcp": () => createTcpDnsServer(gate),
    "dns-udp": () => createUdpDnsServer(gate),
  };
  return {
    forRole: ({ kind, port }: ListenerRole): Listener => servers[kind](port),
    forBoxSocket: () => createHttpServer({ ...http, isTls: true }),
  };
}

/** Opens the gate's three Unix sockets. It opens no network port: those come from the door. */
export async function serve(
  gate: Context,
  logins: { routes: Route[]; status(): Promise<LoginStatus> },
  mail: AgentMail,
): Promise<void> {
  const servers = serversFor(gate, [ownRoute(gate, mail), ...logins.routes]);
  const door = createDoorServer(servers.forRole);
  const status = async () => ({ wired: door.isWired(), logins: await logins.status() });
  await listenIn(PATHS.boxSockets, servers.forBoxSocket());
  await listenIn(PATHS.wardenSockets, createControlServer(gate, mail, status));
  await listenIn(PATHS.doorSockets, door.server);
}
