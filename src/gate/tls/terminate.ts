import type { Server, Socket } from "node:net";
import { createServer } from "node:tls";
import { errorCode } from "../../lib/failure.ts";
import { fail, GATE_LIMITS, type Verdict } from "../../policy/rules.ts";
import type { Context } from "../context.ts";
import { errorText } from "../pass.ts";

const RENEW_AFTER_MS = 24 * 3600_000;

/** Takes over a connection whose ClientHello is still unread. Returns the verdict that stopped it, if one did. */
export type Terminate = (socket: Socket, host: string) => Promise<Verdict | undefined>;

/** Ends TLS for a host that has a secret. The requests inside go to an HTTP server, which judges and logs each. */
export function createTerminator(gate: Context, makeHttpServer: () => Server): Terminate {
  const servers = new Map<string, { madeAtMs: number; server: Promise<Server> }>();
  let http: Server | undefined;

  function logFailure(host: string, error: string): Verdict {
    gate.log.record({ kind: "tls", ...fail("unreachable"), host, port: 443, error });
    return fail("unreachable");
  }

  function serveRequests(socket: Socket): void {
    if (!http) {
      http = makeHttpServer();
      // It never listens, and Node starts to time its connections only on this event.
      http.emit("listening");
    }
    http.emit("connection", socket);
  }

  async function makeServer(host: string): Promise<Server> {
    const pem = await gate.secrets.certify(host);
    const options = { key: pem, cert: pem, ALPNProtocols: ["http/1.1"], handshakeTimeout: GATE_LIMITS.firstByteMs };
    return createServer(options, serveRequests).on("tlsClientError", (error, socket) => {
      socket.destroy();
      logFailure(
        host,
        `this host has a secret, and the client did not accept the gate's own TLS (${errorCode(error)})`,
      );
    });
  }

  function serverFor(host: string): Promise<Server> {
    const known = servers.get(host);
    if (known && Math.abs(Date.now() - known.madeAtMs) < RENEW_AFTER_MS) return known.server;
    const server = makeServer(host);
    servers.set(host, { madeAtMs: Date.now(), server });
    return server;
  }

  return async (socket, host) => {
    try {
      const server = await serverFor(host);
      if (!socket.destroyed) server.emit("connection", socket);
      return undefined;
    } catch (error) {
      servers.delete(host);
      return logFailure(host, `no certificate could be made for this host's secret: ${errorText(error)}`);
    }
  };
}
