// The gate's port 80 on loopback, with a server behind it.
import { createServer, type RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { startRig } from "../test-rig.ts";

export const UPGRADE = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

export const get = (host: string, path = "/", more = "") => `GET ${path} HTTP/1.1\r\nHost: ${host}\r\n${more}\r\n`;

export const statuses = (replies: string) => [...replies.matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, code]) => Number(code));

/** Without `handle`, the server notes each request in `requests` and answers "hello". */
export async function start(options: Parameters<typeof startRig>[0] = {}, handle?: RequestListener) {
  const rig = startRig(options);
  const requests: { method?: string; url?: string; rawHeaders: string[]; body: string }[] = [];
  const note: RequestListener = async (request, response) => {
    const { method, url, rawHeaders } = request;
    requests.push({ method, url, rawHeaders, body: await text(request).catch(() => "cut") });
    response.end("hello");
  };
  await rig.upstream(80, createServer({ maxHeaderSize: 2 ** 20 }, handle ?? note));
  return { ...rig, requests, port: await rig.listen("http") };
}
