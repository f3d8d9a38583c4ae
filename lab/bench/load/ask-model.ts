// Asks the model for a streamed reply, once for each line of input, and prints the time to the reply's first byte.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";

/** With `caFile`, the request goes over TLS. */
export type Asking = { address: string; host: string; key: string; bodyBytes: number; caFile?: string };

const { address, host, key, bodyBytes, caFile }: Asking = JSON.parse(process.argv[2] ?? "");
const agent = caFile
  ? new https.Agent({ keepAlive: true, ca: readFileSync(caFile), servername: host })
  : new http.Agent({ keepAlive: true });

const turn = (role: string) => ({ role, content: [{ type: "text", text: 'a "line" of code\n'.repeat(45) }] });
const turns = Math.ceil(bodyBytes / JSON.stringify(turn("user")).length);
const body = JSON.stringify({
  model: "claude-haiku-4-5",
  max_tokens: 32_000,
  stream: true,
  messages: Array.from({ length: turns }, (_, at) => turn(at % 2 ? "assistant" : "user")),
});
const options = {
  agent,
  host: address,
  method: "POST",
  path: "/v1/messages?beta=true",
  headers: { host, "x-api-key": key, "content-type": "application/json" },
};

for await (const _line of createInterface(process.stdin)) {
  const startMs = performance.now();
  const reply: http.IncomingMessage = (await once((caFile ? https : http).request(options).end(body), "response"))[0];
  if (reply.statusCode !== 200) throw new Error(`The model answered ${reply.statusCode}.`);
  await once(reply, "readable");
  const firstByteMs = performance.now() - startMs;
  await finished(reply.resume());
  console.log(firstByteMs);
}
agent.destroy();
