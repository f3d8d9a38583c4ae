import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { isIPv6, type Server as TcpServer } from "node:net";
import type { Certificate } from "./certificates.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export async function listen<S extends TcpServer>(server: S, host: string, port: number): Promise<S> {
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  return server;
}

export async function listenUdp(address: string, port: number): Promise<Socket> {
  const socket = createSocket(isIPv6(address) ? "udp6" : "udp4");
  await once(socket.bind(port, address), "listening");
  return socket;
}

/** One process plays every host, so a handler that throws must take only its own request down. */
export function guarded(handle: Handler): Handler {
  return async (request, response) => {
    try {
      await handle(request, response);
    } catch (error) {
      console.error(`${request.method} ${request.url}:`, error);
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end(`${error}\n`);
    }
  };
}

/** Serves TLS on port 443, and plain HTTP on the others. */
export function serveWeb(address: string, ports: number[], tls: Certificate, handle: Handler): Promise<Server[]> {
  const serverFor = (port: number) =>
    port === 443 ? createHttpsServer(tls, guarded(handle)) : createHttpServer(guarded(handle));
  return Promise.all(ports.map((port) => listen(serverFor(port), address, port)));
}
