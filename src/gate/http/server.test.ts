import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exchange, NAS, open, startRig, WEB } from "../test-rig.ts";

const get = (host, path = "/", more = "") => `GET ${path} HTTP/1.1\r\nHost: ${host}\r\n${more}\r\n`;
const statuses = (replies) => [...replies.matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, code]) => Number(code));
const UPGRADE = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

async function start(options = {}, handle = undefined) {
  const rig = startRig(options);
  const requests = [];
  const echo = async (request, response) => {
    const { method, url, rawHeaders } = request;
    requests.push({ method, url, rawHeaders, body: await text(request).catch(() => "cut") });
    response.end("hello");
  };
  await rig.upstream(80, createServer({ maxHeaderSize: 2 ** 20 }, handle ?? echo));
  return { ...rig, requests, port: await rig.listen("http") };
}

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

test("headers keep their order and case, less those for one hop", async () => {
  const { port, requests } = await start();
  await exchange(
    port,
    get(
      "web.test:8080",
      "/a/../b?c",
      "x-B: 1\r\nX-a: 2\r\nx-B: 3\r\nProxy-Authorization: x\r\nConnection: x-hop\r\nX-Hop: 1\r\n",
    ),
  );
  expect(requests).toMatchObject([
    {
      url: "/a/../b?c",
      rawHeaders: ["Host", "web.test:8080", "x-B", "1", "X-a", "2", "x-B", "3", "Connection", "keep-alive"],
    },
  ]);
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

test("an offer of HTTP/2 is declined, and its body and the next request still arrive", async () => {
  const { port, requests } = await start();
  const offer =
    "POST /1 HTTP/1.1\r\nHost: web.test\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\nContent-Length: 4\r\n\r\n";
  const { socket, received } = open(port);
  for (let round = 1; round <= 30; round++) {
    socket.write(`${offer}bo`);
    await sleep(1);
    socket.write("dy");
    await expect.poll(() => statuses(received()), { interval: 2 }).toHaveLength(round);
  }
  expect(requests.map(({ body }) => body)).toEqual(Array(30).fill("body"));
  expect(requests[0].rawHeaders.join()).not.toMatch(/h2c|HTTP2/);
  expect(socket.destroyed).toBe(false);
});

test("a WebSocket frame in the same packet as the 101 is delivered", async () => {
  const rig = startRig();
  await rig.upstream(
    80,
    createTcpServer((socket) =>
      socket.once("data", () => socket.pipe(socket).write(`HTTP/1.1 101 Switching Protocols\r\n${UPGRADE}\r\nfirst,`)),
    ),
  );
  const { socket, received, closed } = open(await rig.listen("http"));
  socket.write(`${get("web.test", "/", UPGRADE)}early,`);
  await expect.poll(received).toContain("first,early,");
  socket.end("last");
  expect(await closed).toMatch(/^HTTP\/1.1 101 .*\r\n\r\nfirst,early,last$/s);
  await expect.poll(() => rig.events.at(-1)).toMatchObject({ phase: "close", status: 101 });
});

test("an upgrade that the server declines opens no tunnel", async () => {
  const { port, requests } = await start();
  expect(statuses(await exchange(port, get("web.test", "/1", UPGRADE) + get("other.test", "/unjudged")))).toEqual([
    200,
  ]);
  expect(requests.map(({ url }) => url)).toEqual(["/1"]);
});

test("a 200 MB chunked upload to a slow server arrives whole, and is not held in the gate", async () => {
  const block = randomBytes(1_000_000);
  const sentHash = createHash("sha256");
  let sent = 0;
  let mostInFlight = 0;
  const { port } = await start({}, async (request, response) => {
    const hash = createHash("sha256");
    let size = 0;
    await sleep(500);
    for await (const chunk of request) {
      hash.update(chunk);
      size += chunk.length;
      mostInFlight = Math.max(mostInFlight, sent - size);
    }
    response.end(hash.digest("hex"));
  });
  function* blocks() {
    for (; sent < 200e6; sent += block.length) yield sentHash.update(block) && block;
  }
  const upload = request({ host: "127.0.0.1", port, method: "POST", headers: { host: "web.test" } });
  Readable.from(blocks(), { objectMode: false }).pipe(upload);
  expect(await text((await once(upload, "response"))[0])).toBe(sentHash.digest("hex"));
  // The kernel's four socket buffers hold some.
  expect(mostInFlight).toBeLessThan(100e6);
});

test("a stream's head and events pass at once, and it outlasts the gate's timeouts", async () => {
  let stream = null;
  const { port, events } = await start({}, (_, response) => {
    stream = response;
    response.flushHeaders();
  });
  const { socket, received } = open(port);
  socket.write(get("web.test"));
  await expect.poll(received).toContain("200 OK");
  // A connection that says nothing is refused once every timeout has passed.
  expect(statuses(await open(port).closed)).toEqual([408]);
  expect(events.at(-1)).toMatchObject({ verdict: "refused", rule: "first-byte" });
  stream.write("event");
  await expect.poll(received).toContain("event");
  socket.resetAndDestroy();
  await once(stream, "close");
});

test("a reply that is cut short does not look whole", async () => {
  const { port, events } = await start({}, (_, response) => response.write("part", () => response.destroy()));
  const { socket, closed } = open(port);
  socket.write(get("web.test"));
  expect(await closed).toMatch(/part\r\n$/);
  await expect.poll(() => events.at(-1)).toMatchObject({ phase: "close", verdict: "failed" });
});

test("a missing name and a dead server are failures, not refusals", async () => {
  const rig = startRig();
  const replies = await exchange(await rig.listen("http"), get("missing.test") + get("web.test"));
  expect(statuses(replies)).toEqual([502, 502]);
  expect(rig.events.filter(({ verdict }) => verdict === "failed").map(({ rule }) => rule)).toEqual([
    "no-such-name",
    "unreachable",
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

test("no bytes crash or hang the gate, or reach a private address", async () => {
  const { port, dials } = await start();
  const hosts = fc.constantFrom(
    "web.test",
    "nas.test",
    NAS,
    "127.1",
    "[::1]",
    "web.test:99999",
    "",
    "\u0000",
    "gate.walledbox.internal",
  );
  const header = fc.oneof(
    hosts.map((host) => `Host: ${host}`),
    fc.constantFrom(
      "Upgrade: websocket",
      "Upgrade: h2c",
      "Connection: upgrade",
      "Connection: close",
      "Expect: 100-continue",
      "Expect: x",
    ),
    fc.constantFrom(
      "Transfer-Encoding: chunked",
      "Transfer-Encoding: gzip",
      "Content-Length: 3",
      "Content-Length: -1",
      "Trailer: x",
      " folded",
    ),
    fc.string({ unit: "binary-ascii" }),
  );
  const target = fc.oneof(
    fc.constantFrom("/", "*", "/why?target=%", "/é", "//", "web.test:80"),
    hosts.map((host) => `http://${host}/`),
  );
  const message = fc
    .tuple(
      fc.constantFrom("GET", "GET", "POST", "HEAD", "CONNECT", "OPTIONS"),
      target,
      fc.constantFrom("1.1", "1.1", "1.0", "2.0"),
      hosts,
      fc.array(header, { maxLength: 4 }),
      fc.constantFrom("", "", "abc", "3\r\nabc\r\n0\r\n\r\n"),
    )
    .map(([method, path, version, host, headers, body]) =>
      Buffer.from([`${method} ${path} HTTP/${version}`, `Host: ${host}`, ...headers, "", body].join("\r\n")),
    );
  const bytes = fc.array(fc.oneof({ arbitrary: message, weight: 9 }, { arbitrary: fc.uint8Array(), weight: 1 }), {
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(bytes, async (parts) => {
      expect(await exchange(port, Buffer.concat(parts))).toMatch(/^(HTTP\/1\.1 \d{3} |$)/);
    }),
    { seed: 80, numRuns: 2000, timeout: 5000, endOnFailure: true },
  );
  expect(new Set(dials)).toEqual(new Set([`${WEB}:80`]));
  expect(statuses(await exchange(port, get("web.test")))).toEqual([200]);
});
