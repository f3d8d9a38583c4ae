import { createServer, type Server } from "node:net";
import type { Context } from "./context.ts";
import { passConnection } from "./pass.ts";

/** Carries any protocol to the pairs in `exceptions` that have this port. The judge refuses every other address. */
export function createExceptionServer(port: number, gate: Context): Server {
  return createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, async (socket) => {
    const host = gate.dialledBy(socket);
    const mayTry = gate.admit(socket, { kind: "tcp", port }) && host !== undefined;
    const isStopped = !mayTry || (await passConnection(socket, { kind: "tcp", host, port }, gate));
    if (isStopped && !socket.destroyed) socket.resetAndDestroy();
  });
}
