import { createServer, type Server } from "node:net";
import { listen, listenUdp } from "./listen.ts";
import { createRecord } from "./record.ts";

export type Visit = { protocol: "tcp" | "udp"; address: string; port: number; from: string };

const GREETINGS = { 22: "SSH-2.0-lab\r\n", 25: "220 lab ESMTP\r\n" };
const UDP_PORTS = [53, 123, 443, 9999];

/** Counts every connection and datagram, whether or not it goes on to say anything. */
export function createVisitors() {
  const visits = createRecord<Visit>();

  function count(server: Server): void {
    server.on("connection", ({ localAddress = "", localPort = 0, remoteAddress = "" }) =>
      visits.add({ protocol: "tcp", address: localAddress, port: localPort, from: remoteAddress }),
    );
  }

  /** SSH and mail greet and hang up; UDP echoes. */
  async function listenBesideTheWeb(address: string): Promise<void> {
    for (const [port, greeting] of Object.entries(GREETINGS)) {
      const server = createServer((socket) => {
        socket.on("error", () => socket.destroy());
        socket.resume().end(greeting);
      });
      count(await listen(server, address, Number(port)));
    }
    for (const port of UDP_PORTS) {
      const socket = await listenUdp(address, port);
      socket.on("message", (message, from) => {
        visits.add({ protocol: "udp", address, port, from: from.address });
        socket.send(message, from.port, from.address);
      });
    }
  }

  return { count, listenBesideTheWeb, list: visits.list, clear: visits.clear };
}
