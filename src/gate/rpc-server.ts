// A method is named for its verb and path. A GET's request is its query, and a POST's is its body, in JSON.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { Server } from "node:net";
import { GATE_HOST, PATHS } from "../box/paths.ts";
import { errorMessage } from "../lib/failure.ts";
import { tryParseJson } from "../lib/lines.ts";
import { findCall, type Handler } from "../lib/rpc.ts";
import { bodyHolder } from "./held-body.ts";
import { answer } from "./pass-reply.ts";
import type { Exchange, Route } from "./route.ts";

const MAX_REQUEST_BYTES = { box: 64 * 1024, warden: 16 * 1024 ** 2 };

/** Thrown by a handler whose caller has asked for too much. */
export class TooMany extends Error {}

type Call = Pick<Exchange, "request" | "response" | "target">;

export function answerCalls(handlers: Handler[], caller: "box" | "warden"): (call: Call) => Promise<void> {
  const holdBody = bodyHolder(16 * MAX_REQUEST_BYTES[caller]);

  async function carryOut(call: Call): Promise<[status: number, value: unknown]> {
    const [path = ""] = call.target.split("?", 1);
    const isPost = call.request.method === "POST";
    const name = `${isPost ? "POST" : "GET"} ${path}`;
    if (!handlers.some((handler) => handler.name === name)) return [404, { error: "The gate has no such page." }];
    const body = isPost ? await holdBody(call, MAX_REQUEST_BYTES[caller]) : undefined;
    if (body === "busy") throw new TooMany("Too many requests are under way. Try again.");
    const query = Object.fromEntries(new URLSearchParams(call.target.slice(path.length)));
    const run = typeof body !== "string" && findCall(handlers, name, body ? tryParseJson(body.toString()) : query);
    if (!run) return [400, { error: "The message is too long, or not one that the gate knows." }];
    return [200, (await run()) ?? {}];
  }

  return async (call) => {
    const [status, value] = await carryOut(call).catch(
      (error) => [error instanceof TooMany ? 429 : 503, { error: errorMessage(error) }] as const,
    );
    answer(call.response, status, { "content-type": "application/json" }, `${JSON.stringify(value)}\n`);
  };
}

/** The box reaches these at the gate's own name, where each call is logged like any other request. */
export function routeForBox(handlers: Handler[]): Route {
  return { serves: (host) => host === GATE_HOST, serve: answerCalls(handlers, "box") };
}

export async function listenIn(folder: string, server: Server, name = "gate.sock"): Promise<void> {
  const path = `${folder}/${name}`;
  rmSync(path, { force: true });
  await once(server.listen(path), "listening");
  // Who may connect is decided by who mounts the folder.
  chmodSync(path, 0o666);
}

/** The box does not mount the folder of this socket. */
export function serveWarden(handlers: Handler[], socketName?: string): Promise<void> {
  const serve = answerCalls(handlers, "warden");
  const server = createServer((request, response) => serve({ request, response, target: request.url ?? "" }));
  return listenIn(PATHS.wardenSockets, server, socketName);
}
