import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "../lib/failure.ts";
import { type Handle, openChannel } from "../lib/handles.ts";
import { HANDOVER_ACCEPTED, type Handover } from "../network/handover.ts";

const WAIT_MS = 10_000;
const NEXT = "The gate's own output says why: run `walledbox status`.";

async function connectWhenUp(path: string): Promise<Socket> {
  const deadlineMs = performance.now() + WAIT_MS;
  for (;;) {
    // Paused, so that it never begins to read.
    const socket = connect(path).pause();
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      if (performance.now() > deadlineMs) {
        throw new Failure(`The gate did not open its socket within ${WAIT_MS / 1000} s.`, {
          output: messageOf(error),
          next: NEXT,
        });
      }
      await sleep(20);
    }
  }
}

export type GateLink = { tell(message: Handover, handle?: Handle): Promise<void>; close(): void };

export async function linkToGate(path: string): Promise<GateLink> {
  let onReply = (_text: string) => {};
  const channel = openChannel(await connectWhenUp(path), (text) => onReply(text));
  channel.socket.on("error", () => {}).on("close", () => onReply("It hung up."));
  channel.socket.setTimeout(WAIT_MS, () => onReply("It did not answer."));
  return {
    async tell(message, handle) {
      const reply = await new Promise<string>((resolve) => {
        onReply = resolve;
        if (channel.socket.destroyed) resolve("It hung up.");
        else channel.send(JSON.stringify(message), handle);
      });
      if (reply !== HANDOVER_ACCEPTED)
        throw new Failure("The gate did not take the box's sockets.", { output: reply, next: NEXT });
    },
    close: () => void channel.socket.destroy(),
  };
}
