import { createSocket } from "node:dgram";
import { rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import type * as z from "zod";
import { BOX_ADDRESS, PATHS } from "../box/paths.ts";
import { joinStreams, onDatagram, sendDatagram } from "../lib/datagrams.ts";
import { tryParseJson } from "../lib/lines.ts";
import { arrivalSchema } from "../policy/ports.ts";

// The way in. It runs in the box's network for as long as a port is published, with no capability.

function carry(gate: Socket, { protocol, port, from }: z.output<typeof arrivalSchema>): void {
  if (protocol === "tcp") {
    const server = connect({ host: BOX_ADDRESS, port, localAddress: from, allowHalfOpen: true, noDelay: true });
    joinStreams(gate, server);
    gate.on("close", () => server.destroySoon());
    return;
  }
  const server = createSocket("udp4");
  // A server that is not there yet is no reason to forget the client.
  server.on("error", () => {}).on("message", (datagram) => sendDatagram(gate, datagram));
  gate.on("end", () => gate.destroy()).on("close", () => server.close());
  server.bind(0, from, () =>
    server.connect(port, BOX_ADDRESS, () => onDatagram(gate, (datagram) => server.send(datagram))),
  );
}

export async function main(): Promise<void> {
  process.on("SIGTERM", () => process.exit(0));
  rmSync(PATHS.relaySocket, { force: true });
  createServer({ allowHalfOpen: true }, (gate) => {
    gate.on("error", () => gate.destroy());
    gate.once("readable", () => {
      const first: Buffer = gate.read() ?? Buffer.alloc(0);
      const end = first.indexOf("\n");
      const arrival = arrivalSchema.safeParse(tryParseJson(first.toString("utf8", 0, end))).data;
      if (!arrival) return void gate.destroy();
      if (end + 1 < first.length) gate.unshift(first.subarray(end + 1));
      carry(gate, arrival);
    });
  }).listen(PATHS.relaySocket);
}
