import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exchange, NAS, startRig, WEB } from "./test-rig.ts";
import { clientHello } from "./tls/sample-hello.ts";

const folder = mkdtempSync(join(tmpdir(), "walledbox-tls-"));
const subject = "-subj /CN=test -addext subjectAltName=DNS:web.test,DNS:proxy.test";
execFileSync("openssl", `req -x509 -newkey rsa:2048 -nodes -keyout key -out cert ${subject}`.split(" "), {
  cwd: folder,
  stdio: "pipe",
});
const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name), "utf8"));
rmSync(folder, { recursive: true });

const get = (host) => `GET /a?b HTTP/1.1\r\nHost: ${host}\r\n\r\n`;
const HELLO = clientHello(["web.test"]);

async function withProxy(network, { proxyLogin = "me:secret", isTls = false } = {}) {
  const upstream_proxy = `${isTls ? "https" : "http"}://proxy.test:3128`;
  const rig = startRig({ network: { upstream_proxy, ...network }, proxyLogin, extraCa: cert });
  const asked = [];
  const mayPass = ({ method, url, headers }) =>
    asked.push(`${method} ${url}`) && headers["proxy-authorization"] === `Basic ${btoa("me:secret")}`;
  const handle = (request, response) => response.writeHead(mayPass(request) ? 200 : 407).end();
  const proxy = isTls ? createHttpsServer({ key, cert, allowHalfOpen: true }, handle) : createServer(handle);
  proxy.on("connect", (request, socket) => {
    if (mayPass(request)) socket.pipe(socket).write("HTTP/1.1 200 OK\r\n\r\ngreeting,");
    else socket.end("HTTP/1.1 407 No\r\n\r\n");
  });
  await rig.upstream(3128, proxy);
  return { ...rig, asked, http: await rig.listen("http"), tls: await rig.listen("tls") };
}

test.each([false, true])("HTTP and TLS go through the proxy with its login, once judged (https: %s)", async (isTls) => {
  const { http, tls, asked, dials, events } = await withProxy({}, { isTls });
  expect(await exchange(http, get("web.test"))).toContain("200 OK");
  expect(await exchange(tls, HELLO)).toBe(`greeting,${HELLO.toString("latin1")}`);
  expect(await exchange(http, get("nas.test"))).toContain("403");
  expect(asked).toEqual(["GET http://web.test/a?b", "CONNECT web.test:443"]);
  expect(new Set(dials)).toEqual(new Set(["192.168.77.20:3128"]));
  expect(JSON.stringify(events)).not.toContain("secret");
});

test("upstream_proxy_by_address gives the proxy only what was judged", async () => {
  const { tls, asked } = await withProxy({ upstream_proxy_by_address: true });
  await exchange(tls, HELLO);
  expect(asked).toEqual([`CONNECT ${WEB}:443`]);
});

test("a proxy that wants another login is named as the cause", async () => {
  const { tls, http, events } = await withProxy({}, { proxyLogin: "me:wrong" });
  await exchange(tls, HELLO);
  expect(events.at(-1)).toMatchObject({ verdict: "failed", error: expect.stringContaining("walledbox login proxy") });
  expect(await exchange(http, get("web.test"))).toMatch(/502.*walledbox login proxy/s);
});

test("an exception carries any protocol, past the proxy if it is private", async () => {
  const rig = await withProxy({ exceptions: [`${NAS}:25`] });
  await rig.upstream(
    25,
    createTcpServer((socket) => socket.pipe(socket).write("220 ")),
  );
  const port = await rig.listen("exception", 25);
  // Without the door's rules, the address dialled reads as loopback.
  expect(await exchange(port, "HELO")).toBe("");
  rig.gate.dialledBy = () => ({ kind: "address", text: NAS });
  expect(await exchange(port, "HELO")).toBe("220 HELO");
  expect(rig.dials).toEqual([`${NAS}:25`]);
});

test("requests on the box's socket go out over TLS, to a server that proves its name", async () => {
  async function replyFrom(host, extraCa) {
    const rig = startRig({ extraCa });
    await rig.upstream(
      443,
      createHttpsServer({ key, cert }, (_, response) => response.end("secure")),
    );
    return exchange(await rig.listenAsBoxSocket(), get(host));
  }
  expect(await replyFrom("web.test", cert)).toMatch(/200 OK.*secure/s);
  expect(await replyFrom("web.test", "")).toMatch(/502.*self.signed/s);
  expect(await replyFrom("other.test", cert)).toMatch(/502.*altnames/s);
});
