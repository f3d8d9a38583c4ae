// A gate on loopback, with real TLS on both of its sides.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createServer, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { get, start as startPlain } from "../../gate/http/test-rig.ts";
import { exchange, startRig } from "../../gate/test-rig.ts";
import { runProgram } from "../../lib/program.ts";
import { findCall } from "../../lib/rpc.ts";
import { CHANGE_SECRETS } from "../protocol.ts";
import { placeholderFor } from "../secret.ts";
import { summaryReader } from "../summary.ts";
import { openAuthority } from "./authority.ts";
import { openSecrets } from "./store.ts";

const VALUE = "made-up-$&-token";
const HELD = placeholderFor("TOKEN");
const bound = (name, value, ...hosts) => ({ name, value, hosts, isMasked: true });
const basic = (password) => `Basic ${btoa(`user:${password}`)}`;

function makeStore() {
  const root = mkdtempSync(join(tmpdir(), "secrets-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folders = { ledger: `${root}/ledger`, boxSockets: `${root}/box`, wardenSockets: `${root}/warden` };
  for (const folder of Object.values(folders)) mkdirSync(folder);
  const secrets = openSecrets(folders);
  const change = async (set, remove = []) => findCall(secrets.forWarden, CHANGE_SECRETS.name, { set, remove })?.();
  const filesIn = (folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  return { root, folders, secrets, change, filesIn, summary: summaryReader(`${folders.wardenSockets}/secrets.json`) };
}

async function start({ network = {}, isServerTrusted = true } = {}) {
  const store = makeStore();
  await store.change([bound("TOKEN", VALUE, "web.test")]);
  const world = openAuthority(store.root);
  await world.createIfMissing();
  const rig = startRig({ network, secrets: store.secrets, extraCa: isServerTrusted ? world.certificate() : "" });
  const seen: IncomingMessage[] = [];
  const SNICallback = (name, done) =>
    world.certify(name).then((pem) => done(null, createSecureContext({ key: pem, cert: pem })));
  const server = createServer({ SNICallback }, async (incoming, response) => {
    seen.push(incoming);
    response.statusMessage = incoming.headers.authorization ?? "OK";
    response.setHeader("x-echo", incoming.headers.authorization ?? "").end(await text(incoming));
  });
  await rig.upstream(443, server);
  const port = await rig.listen("tls");
  async function send(servername, { body = "", headers = {}, ...more } = {}) {
    const all = { host: servername, authorization: `Bearer ${HELD}`, ...headers };
    const ca = [store.summary().authority, world.certificate()];
    const options = { host: "127.0.0.1", port, servername, ca, agent: false, headers: all, ...more };
    const [reply] = await once(request(options).end(body), "response");
    return {
      status: reply.statusCode,
      phrase: reply.statusMessage,
      echo: reply.headers["x-echo"],
      body: await text(reply),
    };
  }
  return { ...store, ...rig, seen, send, port, worldCa: world.certificate() };
}

test("a box with no secret gets no file", () => {
  const { folders, filesIn } = makeStore();
  expect(Object.values(folders).flatMap(filesIn)).toEqual([]);
});

test("the host gets the secret in headers alone, and the box, the warden and the log never do", async () => {
  const { send, seen, events, filesIn, folders } = await start();
  const headers = { authorization: basic(HELD), "x-api-key": `key=${HELD}` };
  const reply = await send("web.test", { method: "POST", path: `/${HELD}`, headers, body: HELD });
  expect(seen).toMatchObject([
    { url: `/${HELD}`, headers: { authorization: basic(VALUE), "x-api-key": `key=${VALUE}` } },
  ]);
  expect(reply).toEqual({ status: 200, phrase: basic(HELD), echo: basic(HELD), body: HELD });
  expect(events[0]).toMatchObject({ kind: "http", host: "web.test", port: 443, method: "POST" });
  const outside = [...filesIn(folders.boxSockets), ...filesIn(folders.wardenSockets), JSON.stringify(events)].join();
  expect(outside).toContain(HELD);
  expect(outside).not.toMatch(/made-up|PRIVATE KEY/);
  for (const name of readdirSync(folders.ledger)) expect(statSync(join(folders.ledger, name)).mode & 0o777).toBe(0o600);
});

test("a secret that looks like base64 does not come back after the word Basic", async () => {
  const { send, seen, change } = await start();
  await change([bound("TOKEN", "madeUpLogin0", "web.test")]);
  const { echo } = await send("web.test", { headers: { authorization: `Basic ${HELD}` } });
  expect([seen[0]?.headers.authorization, echo]).toEqual(["Basic madeUpLogin0", `Basic ${HELD}`]);
});

test("a secret does not come back in the address of a redirect", async () => {
  const { secrets } = await start();
  const location = (token) => ["Location", `https://other.test/?token=${token}`];
  expect(secrets.swapFor("web.test")?.inward(location(encodeURIComponent(VALUE)))).toEqual(location(HELD));
});

test("headers that servers repeat, and that carry no login, keep the placeholder", async () => {
  const { send, seen } = await start();
  const names = ["origin", "referer", "user-agent", "accept", "content-type", "x-forwarded-host", "x-request-id"];
  const headers = Object.fromEntries(names.map((name) => [name, HELD]));
  await send("web.test", { headers: { ...headers, "private-token": HELD, cookie: `id=${HELD}` } });
  expect(seen[0]?.headers).toMatchObject({ ...headers, "private-token": VALUE, cookie: `id=${VALUE}` });
});

test("another host gets the placeholder, however the request is addressed, and so does TRACE", async () => {
  const { send, seen, change } = await start();
  await send("other.test");
  await send("web.test", { headers: { host: "other.test" } });
  await send("web.test", { path: "http://other.test/" });
  await send("web.test", { method: "TRACE" });
  await change([bound("OTHER", "made-up-other", "other.test")]);
  await send("other.test");
  expect(seen.map(({ headers }) => headers.authorization)).toEqual(Array(5).fill(`Bearer ${HELD}`));
});

test("plain HTTP to the secret's own host carries the placeholder, and a path in the log is masked", async () => {
  const { secrets, change } = makeStore();
  await change([bound("TOKEN", VALUE, "web.test"), bound("WORD", "made-up-word")]);
  const { port, requests, events } = await startPlain({ secrets });
  await exchange(port, get("web.test", "/made-up-word", `Authorization: ${HELD}\r\nConnection: close\r\n`));
  expect(requests[0]?.rawHeaders).toContain(HELD);
  expect(events[0]?.path).toBe("/[secret WORD]");
});

test("a client that pins the real certificate works with every other host, and the log explains its failure", async () => {
  const { send, worldCa, events, change, port } = await start();
  expect((await send("other.test", { ca: worldCa })).status).toBe(200);
  await expect(send("web.test", { ca: worldCa })).rejects.toThrow(/certificate/);
  // Unlike Node, curl gives up in the middle of the handshake.
  const curl = ["-q", "--noproxy", "*", "--connect-to", `::127.0.0.1:${port}`, "https://web.test/"];
  await expect(runProgram("curl", curl)).rejects.toThrow("exit 60");
  await expect.poll(() => events.find(({ error }) => error)?.error).toContain("this host has a secret");
  expect(await change([], ["TOKEN"])).toEqual({ removed: ["TOKEN"] });
  expect((await send("web.test", { ca: worldCa })).echo).toBe(`Bearer ${HELD}`);
});

test.each([
  ["a server whose certificate is not trusted", { isServerTrusted: false }, 502],
  ["a host that the walls refuse", { network: { deny: ["web.test"] } }, 403],
])("nothing is sent to %s", async (_, options, status) => {
  const { send, seen } = await start(options);
  expect([(await send("web.test")).status, seen]).toEqual([status, []]);
});

test("a new value is used at once, and is there after a restart, with the same CA", async () => {
  const { send, seen, change, folders, summary } = await start();
  const { authority } = summary();
  await change([bound("TOKEN", "made-up-second", "web.test")]);
  await send("web.test");
  expect(seen[0]?.headers.authorization).toBe("Bearer made-up-second");
  expect(openSecrets(folders).swapFor("web.test")?.outward(["a", HELD])).toEqual(["a", "made-up-second"]);
  expect(summary().authority).toBe(authority);
});

test("a change that is invalid or too large changes nothing", async () => {
  const { change, summary } = makeStore();
  await change([bound("A;id", "made-up-value")]);
  const large = [..."ABCDEFG"].map((name) => bound(name, "x".repeat(16_000)));
  await expect(change(large)).rejects.toThrow("96 KiB");
  expect(summary().secrets).toEqual([]);
});

test("after its record was damaged, the box has no secrets and none is listed", async () => {
  const { change, folders, summary, filesIn } = makeStore();
  await change([bound("WORD", "made-up-word")]);
  writeFileSync(join(folders.ledger, "secrets.json"), "{");
  openSecrets(folders);
  expect([summary().secrets, filesIn(folders.boxSockets)]).toEqual([[], []]);
});
