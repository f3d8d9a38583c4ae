import { once } from "node:events";
import { connect, type Socket } from "node:net";
import pRetry from "p-retry";
import { errorMessage, Failure } from "../lib/failure.ts";
import { type Handle, openChannel } from "../lib/handles.ts";
import { HANDOVER_ACCEPTED, type Handover } from "../network/handover.ts";

const WAIT_MS = 10_000;
const NEXT = "The gate's own output says why: run `walledbox status`.";

function connectWhenUp(path: string): Promise<Socket> {
  const attempt = () => {
    // Paused, so that it never begins to read.
    const socket = connect(path).pause();
    return once(socket, "connect").then(() => socket);
  };
  return pRetry(attempt, { retries: Infinity, factor: 1, minTimeout: 20, maxRetryTime: WAIT_MS }).catch((error) => {
    throw new Failure(`The gate did not open its socket within ${WAIT_MS / 1000} s.`, {
      output: errorMessage(error),
      next: NEXT,
    });
  });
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
