// The one client of the gate's methods. The hook's bundle holds it too, so it loads no library.
import type { IncomingMessage } from "node:http";
import { GATE_ADDRESS, GATE_HOST, PATHS } from "../box/paths.ts";
import { Failure } from "../lib/failure.ts";
import { defineMethod, type Method, NOTHING } from "../lib/rpc.ts";

type Connection = { socketPath?: string; host?: string; timeoutMs: number };

export const FROM_BOX: Connection = { socketPath: `${PATHS.boxSockets}/gate.sock`, timeoutMs: 15_000 };
export const FROM_WARDEN: Connection = { socketPath: `${PATHS.wardenSockets}/gate.sock`, timeoutMs: 5000 };
/** Through the door's rules, as any other request from the box goes. */
export const THROUGH_DOOR: Connection = { host: GATE_ADDRESS, timeoutMs: 15_000 };

export const PING = defineMethod("GET /", NOTHING, { parse: Object });

/** Throws a `Failure` if the gate refuses, and any other error if it does not answer. */
export async function callGate<Request, Result>(
  { timeoutMs, ...connection }: Connection,
  { name, result }: Method<Request, Result>,
  value: NoInfer<Request>,
): Promise<Result> {
  // Most runs of the hook have nothing to ask.
  const [{ request }, { json }] = await Promise.all([import("node:http"), import("node:stream/consumers")]);
  const [method, path] = name.split(" ");
  const query = method === "GET" && value ? `?${new URLSearchParams(Object(value))}` : "";
  const options = { method, path: `${path}${query}`, headers: { host: GATE_HOST }, agent: false };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request({ ...connection, ...options, signal: AbortSignal.timeout(timeoutMs) }, resolve)
      .on("error", reject)
      .end(method === "GET" ? undefined : JSON.stringify(value)),
  );
  const body = await json(response);
  if (response.statusCode !== 200) throw new Failure(String(Object(body).error));
  return result.parse(body);
}
