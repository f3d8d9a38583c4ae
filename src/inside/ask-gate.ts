import { once } from "node:events";
import { get, type RequestOptions } from "node:http";
import { json } from "node:stream/consumers";
import { GATE_HOST } from "../box/paths.ts";

const TIMEOUT_MS = 15_000;

/** The gate's JSON answer, or undefined if it gave none. */
export async function askGate(way: RequestOptions): Promise<unknown> {
  try {
    const asking = get({ ...way, headers: { host: GATE_HOST }, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const [response] = await once(asking, "response");
    return await json(response);
  } catch {
    return undefined;
  }
}
