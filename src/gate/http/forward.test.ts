import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { exchange, open, startRig } from "../test-rig.ts";
import { get, start, statuses, UPGRADE } from "./test-rig.ts";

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
