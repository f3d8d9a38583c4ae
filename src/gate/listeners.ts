import { Socket as UdpSocket } from "node:dgram";
import { createServer, type Server } from "node:net";
import { errorMessage } from "../lib/failure.ts";
import { type Handle, openChannel } from "../lib/handles.ts";
import { HANDOVER_ACCEPTED, handoverSchema, type ListenerRole } from "../network/handover.ts";

export type Listener = Server | UdpSocket;

const BACKLOG = 4096;

/** Takes listening sockets from the door. Those of the latest door to finish replace all before them. */
export function createDoorServer(serverFor: (role: ListenerRole) => Listener): { server: Server; isWired(): boolean } {
  let current: Listener[] = [];

  function listen(role: ListenerRole, handle: Handle): Listener {
    const listener = serverFor(role);
    // Such as running out of descriptors for one accept. The listener goes on.
    listener.on("error", (error) => console.error(`The ${role.kind} listener: ${error.message}`));
    return listener instanceof UdpSocket ? listener.bind(handle as object) : listener.listen(handle, BACKLOG);
  }

  const server = createServer({ pauseOnConnect: true }, (unix) => {
    let offered: Listener[] = [];
    const channel = openChannel(unix, (text, handle) => {
      try {
        const message = handoverSchema.parse(JSON.parse(text));
        if (message.kind === "wired") {
          for (const listener of current) listener.close();
          [current, offered] = [offered, []];
        } else if (handle) offered.push(listen(message, handle));
        else throw new Error("No socket came with the message.");
        channel.send(HANDOVER_ACCEPTED);
      } catch (error) {
        handle?.close();
        channel.send(errorMessage(error));
      }
    });
    channel.socket
      .on("error", () => {})
      .on("close", () => {
        for (const listener of offered) listener.close();
      });
  });
  return { server, isWired: () => current.length > 0 };
}
