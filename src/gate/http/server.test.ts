import { once } from "node:events";
import { expect, test } from "vitest";
import { exchange, NAS, open, WEB } from "../test-rig.ts";
import { get, start, statuses, UPGRADE } from "./test-rig.ts";

test("each request on one connection is judged, pipelined or not", async () => {
  const { port, requests, dials, events } = await start();
  const replies = await exchange(
    port,
    get("web.test", "/1") + get("nas.test") + get(NAS) + get("web.test", "http://nas.test/") + get("web.test", "/2"),
  );
  expect(statuses(replies)).toEqual([200, 403, 403, 403, 200]);
  expect(replies).toContain("rule: private-address");
  expect(requests.map(({ url }) => url)).toEqual(["/1", "/2"]);
  expect(new Set(dials)).toEqual(new Set([`${WEB}:80`]));
  expect(events.filter(({ verdict }) => verdict === "refused")).toHaveLength(3);
});

test("the log has the request before it is sent, then its totals, and no secret", async () => {
  let before = [];
  const { port, events } = await start({}, (_, response) => {
    before = [...events];
    response.end("x".repeat(5000));
  });
  const sent = get(
    "web.test",
    "http://me:SECRET@web.test/a?key=SECRET&SECRET",
    "Authorization: SECRET\r\nCookie: SECRET\r\n",
  );
  const reply = await exchange(port, sent);
  expect(before).toMatchObject([{ phase: "open", host: "web.test", address: WEB, path: "/a?key=*&*" }]);
  expect(events[1]).toMatchObject({
    phase: "close",
    id: before[0].id,
    status: 200,
    bytesOut: sent.length,
    bytesIn: reply.length,
  });
  expect(JSON.stringify(events)).not.toContain("SECRET");
});

test("when a name's address changes, only a judged one is dialled", async () => {
  const { port, names, dials } = await start();
  names.set("web.test", [NAS, WEB]);
  expect(statuses(await exchange(port, get("web.test")))).toEqual([200]);
  names.set("web.test", [NAS]);
  expect(statuses(await exchange(port, get("web.test")))).toEqual([403]);
  expect(dials).toEqual([`${WEB}:80`]);
});

test.each([
  ["SSH", "SSH-2.0-OpenSSH_9.2\r\n", 400, "not-http"],
  ["HTTP/2 with no upgrade", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400, "not-http"],
  ["two framings", get("web.test", "/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400, "not-http"],
  ["two hosts", get("web.test", "/", "Host: nas.test\r\n"), 400, "bad-host"],
  ["a host with a user", get("web.test@nas.test"), 400, "bad-host"],
  ["CONNECT", "CONNECT web.test:22 HTTP/1.1\r\nHost: web.test\r\n\r\n", 403, "proxy-request"],
  ["a URL with another port", get("web.test", "http://web.test:22/"), 403, "port"],
  ["a WebSocket to a private host", get("nas.test", "/", UPGRADE), 403, "private-address"],
  ["no host, dialled to loopback", "GET / HTTP/1.0\r\n\r\n", 403, "loopback"],
  ["many headers", get("web.test", "/", "a:b\r\n".repeat(3000)), 431, "header-size"],
  ["huge headers", get("web.test", "/", `X: ${"x".repeat(66_000)}\r\n`), 431, "header-size"],
])("%s is refused and logged, with no dial", async (_, sent, status, rule) => {
  const { port, dials, events } = await start();
  const reply = await exchange(port, sent);
  expect(statuses(reply)).toEqual([status]);
  expect(reply).toContain(`rule: ${rule}`);
  expect(events).toMatchObject([{ verdict: "refused", rule }]);
  expect(dials).toEqual([]);
});

test("a connection that sends nothing is logged", async () => {
  const { port, events } = await start();
  await exchange(port, "");
  await expect.poll(() => events).toMatchObject([{ verdict: "refused", rule: "not-http", address: "127.0.0.1" }]);
});

test("a body never reaches the server as a request of its own", async () => {
  const { port, requests } = await start();
  const hidden = get("other.test", "/hidden");
  await exchange(
    port,
    get("web.test", "/", `Connection: content-length\r\nContent-Length: ${hidden.length}\r\n`) + hidden,
  );
  await exchange(
    port,
    `${get("web.test", "/", "Transfer-Encoding: chunked\r\n")}${hidden.length.toString(16)}\r\n${hidden}\r\n0\r\n\r\n`,
  );
  expect(requests.map(({ url, body }) => [url, body])).toEqual([
    ["/", hidden],
    ["/", hidden],
  ]);
});

test("while the log cannot be written nothing passes, and afterwards it does", async () => {
  const { port, disk, dials, lookups } = await start();
  disk.isFull = true;
  expect(statuses(await exchange(port, get("web.test") + get("web.test")))).toEqual([503, 503]);
  // The first request is how the gate finds out. After it, not even a lookup is made.
  expect([dials, lookups]).toEqual([[], ["web.test"]]);
  disk.isFull = false;
  expect(statuses(await exchange(port, get("web.test")))).toEqual([200]);
});

test("too many pipelined requests end that connection only", async () => {
  const { port, events } = await start();
  await exchange(port, get("web.test").repeat(500));
  expect(events.filter(({ rule }) => rule === "too-many-requests")).toHaveLength(1);
  expect(statuses(await exchange(port, get("web.test").repeat(100)))).toHaveLength(100);
});

test("a route's request is judged and logged, and ends when the box hangs up", async () => {
  const serve = async (exchange) => {
    const origin = new URL(`http://${exchange.target.slice(1)}`);
    const upstream = {
      origin,
      namedByOwner: false,
      listed: true,
      method: "POST",
      target: "/",
      headers: {},
      body: Buffer.from("x"),
    };
    await exchange.send(upstream);
  };
  let held = null;
  const routes = [{ serves: (host) => host === "routed.test", serve }];
  const { port, events } = await start({ routes, network: { mode: "allowlist" } }, (_, response) => {
    held = response;
  });
  const { socket, received } = open(port);
  socket.write(get("routed.test", "/nas.test") + get("routed.test", "/web.test"));
  await expect.poll(() => held).not.toBeNull();
  expect(statuses(received())).toEqual([403]);
  socket.end();
  await once(held, "close");
  expect(events.map(({ host, verdict }) => `${host} ${verdict}`)).toEqual([
    "nas.test refused",
    "web.test allowed",
    "web.test allowed",
  ]);
});
