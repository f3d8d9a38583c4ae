import { GATE_HOST } from "../box/paths.ts";
import { BOX_GATE_SOCKET } from "./paths.ts";

const ANSWER_WITHIN_MS = 15_000;

type Answer = { error?: string; messages?: string[] };

/** From inside the box. Throws if the gate does not answer. */
export async function postToGate(path: string, value: unknown): Promise<Answer> {
  // Most runs of the hook have nothing to ask.
  const [{ request }, { json }] = await Promise.all([import("node:http"), import("node:stream/consumers")]);
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  const options = { socketPath: BOX_GATE_SOCKET, method: "POST", path, headers: { host: GATE_HOST }, signal };
  return new Promise((resolve, reject) => {
    request({ ...options, agent: false }, (response) => resolve(json(response).then(Object)))
      .on("error", reject)
      .end(JSON.stringify(value));
  });
}
