import { rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { serializeFailure } from "../box/step-event.ts";
import { MAX_CONTROL_LINE_BYTES, type WardenReply } from "../box/warden-protocol.ts";
import { Failure } from "../lib/failure.ts";
import { readLines, tryParseJson } from "../lib/lines.ts";
import { findCall, type Handler } from "../lib/rpc.ts";

export type Reply = (reply: WardenReply) => void;

const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

async function converse(socket: Socket, handlers: () => Promise<Handler<Reply>[]>): Promise<void> {
  // The work goes on if the CLI leaves, or stops reading.
  socket.on("error", () => socket.destroy());
  const reply = (message: WardenReply) => {
    if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
    if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
  };
  try {
    const first = await readLines(socket.iterator({ destroyOnReturn: false }), MAX_CONTROL_LINE_BYTES).next();
    const line = Object(tryParseJson(first.value ?? ""));
    const call = findCall(await handlers(), line.type, line.request ?? line);
    if (!call)
      throw new Failure("The box's warden is another version of walledbox.", { next: "Run `walledbox start`." });
    const value = await call(reply);
    if (value !== undefined) reply({ type: "result", value });
    reply({ type: "end" });
  } catch (error) {
    reply({ type: "failure", failure: serializeFailure(error) });
  }
  socket.destroySoon();
}

/** Serves the CLI, on a socket that no other container mounts. */
export function serveControl(path: string, handlers: () => Promise<Handler<Reply>[]>): Server {
  rmSync(path, { force: true });
  return createServer((socket) => void converse(socket, handlers)).listen(path);
}
