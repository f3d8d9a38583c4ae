import { createServer, type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { connect, isIP } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { ADDRESSES, PROXY_PORT } from "../addresses.ts";
import { guarded, listen } from "./listen.ts";
import { createRecord, type SeenRequest, seenRequest } from "./record.ts";
import { addressesOf } from "./zone.ts";

/** Only the lab's own hosts are ever dialled. nas.test is one of them: a real proxy would not refuse it either. */
function targetOf(url: string): { host: string; port: number } | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname, port } = new URL(url);
  const name = hostname.replace(/^\[|\]$/g, "");
  const host = isIP(name) ? Object.values(ADDRESSES).find((address) => address === name) : addressesOf(name)?.[0];
  return host ? { host, port: Number(port || 80) } : undefined;
}

export async function startProxy() {
  const requests = createRecord<SeenRequest>();
  let authorization: string | undefined;
  const mayPass = ({ headers }: IncomingMessage) => !authorization || headers["proxy-authorization"] === authorization;

  function forward(request: IncomingMessage, response: ServerResponse): unknown {
    requests.add(seenRequest(request));
    if (!mayPass(request)) return response.writeHead(407, { "proxy-authenticate": "Basic" }).end();
    const target = targetOf(request.url ?? "");
    if (!target) return response.writeHead(502).end("proxy.test knows no such host\n");
    const { pathname, search } = new URL(request.url ?? "");
    const { "proxy-authorization": _, ...headers } = request.headers;
    const onward = send({ ...target, method: request.method, path: pathname + search, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    onward.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
    return request.pipe(onward);
  }

  function tunnel(request: IncomingMessage, client: Duplex, head: Buffer): unknown {
    requests.add(seenRequest(request));
    client.on("error", () => client.destroy());
    const refuse = (status: string) => client.end(`HTTP/1.1 ${status}\r\ncontent-length: 0\r\n\r\n`);
    if (!mayPass(request)) return refuse("407 Proxy Authentication Required\r\nproxy-authenticate: Basic");
    const target = targetOf(`http://${request.url}`);
    if (!target) return refuse("502 Bad Gateway");
    const unreachable = () => refuse("502 Bad Gateway");
    const onward = connect({ ...target, allowHalfOpen: true }).once("error", unreachable);
    return onward.once("connect", () => {
      onward.off("error", unreachable).write(head);
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      pipeline(client, onward, client, () => {});
    });
  }

  await listen(createServer(guarded(forward)).on("connect", tunnel), ADDRESSES.proxy, PROXY_PORT);
  return {
    requests: requests.list,
    requireLogin(user: string, password: string): void {
      authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    },
    reset(): void {
      requests.clear();
      authorization = undefined;
    },
  };
}
