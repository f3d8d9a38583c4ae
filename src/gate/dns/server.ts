import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { createServer, type Server, type Socket } from "node:net";
import { GATE_LIMITS, refuse } from "../../policy/rules.ts";
import type { Context } from "../context.ts";
import { answerDns } from "./answer.ts";

const MAX_QUERY_BYTES = 4096;

export function createUdpDnsServer(gate: Context): UdpSocket {
  const server = createSocket("udp4", (query, sender) => {
    answerDns(query, gate)
      .then((reply) => reply && server.send(reply, sender.port, sender.address))
      // The listener was replaced while the lookup ran. The client asks again.
      .catch(() => {});
  });
  return server;
}

async function serve(socket: Socket, gate: Context): Promise<void> {
  let held = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 2) {
      const end = 2 + held.readUInt16BE(0);
      if (end > 2 + MAX_QUERY_BYTES) return void gate.log.record({ kind: "dns", ...refuse("not-dns") });
      if (held.length < end) break;
      const reply = await answerDns(held.subarray(2, end), gate);
      if (!reply) return;
      held = held.subarray(end);
      const framed = Buffer.concat([Buffer.from([reply.length >> 8, reply.length & 0xff]), reply]);
      await new Promise((written) => socket.write(framed, written));
    }
  }
}

export function createTcpDnsServer(gate: Context): Server {
  return createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    if (!gate.admit(socket, { kind: "dns" })) return void socket.destroy();
    const close = () => socket.destroy();
    socket.setTimeout(GATE_LIMITS.firstByteMs, close);
    serve(socket, gate).then(close, close);
  });
}
