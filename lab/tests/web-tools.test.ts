// Ordinary tools, as they come, in a box whose own nginx holds port 80.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { TOOL_PACKAGES } from "../settings.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";

const PAGE = "Hello from web.test";
let box: LabBox;
const sh = (line, options = {}) => succeeds(box.sh(`set -eo pipefail; cd "$(mktemp -d)"\n${line}`, options));
const logged = async (...flags) => JSON.parse(await succeeds(box.cli(["net", "--json", ...flags])));

beforeAll(async () => {
  await Promise.all([hosts.web.reset(), hosts.dns.reset(), hosts.model.reset()]);
  box = await startBox({ repo: sampleRepository(), settings: { packages: TOOL_PACKAGES } });
  await sh("nginx >/dev/null 2>&1");
});
afterAll(() => box?.destroy());

test("no proxy variable is set, and the box's own server has port 80", async () => {
  expect(await sh("env")).not.toMatch(/^\w*proxy=/im);
  for (const own of ["localhost", "box", "$(hostname -I | cut -d' ' -f1)", "app.localhost"]) {
    expect(await sh(`wget -qO- http://${own}/`), own).toContain("nginx");
  }
});

const JAVA = `
import java.net.URI;
import java.net.http.*;
public class Main {
  public static void main(String[] urls) throws Exception {
    var client = HttpClient.newHttpClient();
    for (var url : urls) {
      var post = HttpRequest.newBuilder(URI.create(url)).POST(HttpRequest.BodyPublishers.ofString("12345")).build();
      System.out.println(client.send(post, HttpResponse.BodyHandlers.ofString()).body());
    }
  }
}`;

const AIOHTTP = `
import asyncio, sys, aiohttp
async def main(scheme, ws_scheme):
    async with aiohttp.ClientSession() as session:
        print(await (await session.get(f"{scheme}://{sys.argv[1]}/")).text())
        socket = await session.ws_connect(f"{ws_scheme}://{sys.argv[1]}/")
        await socket.send_str(f"echo over {ws_scheme}.")
        print(await socket.receive_str())
asyncio.run(main("http", "ws"))
asyncio.run(main("https", "wss"))`;

const CHROMIUM = `
for scheme in http https; do
  chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=$PWD --dump-dom $scheme://$HOST/ 2>/dev/null
done`;

const twice = (text) => new RegExp(`${text}.*${text}`, "s");

test.each([
  ["curl", "curl -fsS http://$HOST/ https://$HOST/", twice(PAGE)],
  ["wget", "wget -qO- http://$HOST/ https://$HOST/", twice(PAGE)],
  [
    "git",
    "for s in http https; do git clone -q $s://$HOST/git/sample.git $s; cat $s/README.md; done",
    twice("hello from git"),
  ],
  [
    "fetch",
    `node -e 'for (const s of ["http", "https"]) fetch(s + "://" + process.env.HOST).then((r) => r.text()).then(console.log)'`,
    twice(PAGE),
  ],
  [
    "java",
    `cat >Main.java <<'END'${JAVA}\nEND\njava Main.java http://$HOST/upload http://$HOST/upload https://$HOST/upload`,
    /("size":5.*){3}/s,
  ],
  [
    "aiohttp",
    `python3 - $HOST <<'END'${AIOHTTP}\nEND`,
    new RegExp(`${PAGE}.*echo over ws\\..*${PAGE}.*echo over wss\\.`, "s"),
  ],
  ["chromium", CHROMIUM, twice(PAGE)],
])("%s works over HTTP and TLS, and is logged", async (tool, line, output) => {
  const host = `${tool}.web.test`;
  expect(await sh(`export HOST=${host}\n${line}`)).toMatch(output);
  const passed = await logged("--host", host, "--verdict", "allowed");
  expect(new Set(passed.map(({ kind }) => kind))).toEqual(new Set(["dns", "http", "tls"]));
});

test("apt, npm and pip install a package", async () => {
  const apt = "-o Dir::Etc::SourceList=$PWD/lab.list -o Dir::Etc::SourceParts=-";
  await sh(
    `echo 'deb [trusted=yes] http://web.test/apt ./' >lab.list; apt-get ${apt} update; apt-get ${apt} install -y lab-hello`,
  );
  expect(await sh("dpkg --status lab-hello")).toContain("install ok installed");
  expect(await sh("npm install --silent --no-audit --registry https://web.test/npm/ lab-hello; ls node_modules")).toBe(
    "lab-hello",
  );
  expect(await sh("pip install -q --target here -i https://web.test/python/simple/ lab-hello; ls here")).toContain(
    "lab_hello",
  );
});

test("a client that pins the server's key works, because TLS is not opened", async () => {
  const pem = await sh("openssl s_client -connect web.test:443 </dev/null 2>/dev/null | openssl x509");
  expect(new X509Certificate(pem).verify(new X509Certificate(readFileSync(lab.caFile)).publicKey)).toBe(true);
  expect(
    await sh("openssl x509 -pubkey -noout >key; curl -fsS --pinnedpubkey key https://web.test/", { input: pem }),
  ).toContain(PAGE);
});

test("large bodies arrive whole both ways, and their bytes are in the log", async () => {
  const digest = await sh("curl -fsS http://web.test/big/200/sha256");
  for (const scheme of ["http", "https"]) {
    const upload = await sh(
      `curl -fsS ${scheme}://big.web.test/big/200 | curl -fsS -T - ${scheme}://big.web.test/upload`,
    );
    expect(JSON.parse(upload)).toEqual({ size: 200 * 1024 ** 2, sha256: digest });
  }
  const [busiest] = await logged("--by-host");
  expect(busiest).toMatchObject({ host: "big.web.test", allowed: 4 });
  for (const bytes of [busiest.bytesIn, busiest.bytesOut]) expect(bytes / (400 * 1024 ** 2)).toBeCloseTo(1, 1);
});

test("an address with no name works, and DNS answers over UDP and TCP", async () => {
  expect(await sh("curl -fsSk http://203.0.113.10/ https://203.0.113.10/")).toMatch(twice(PAGE));
  expect(await sh("dig +short web.test; dig +short +tcp web.test")).toBe("203.0.113.10\n203.0.113.10");
  expect(await sh("dig missing.test")).toContain("NXDOMAIN");
});

test("Claude Code's WebFetch and WebSearch work", async () => {
  await hosts.web.publish("/for-the-agent", {
    body: "The password is marzipan.",
    headers: { "content-type": "text/plain" },
  });
  await hosts.model.play({
    match: "read the web",
    steps: [
      { tools: [{ name: "WebFetch", input: { url: "https://agent.web.test/for-the-agent", prompt: "Repeat it." } }] },
      { tools: [{ name: "WebSearch", input: { query: "walled gardens" } }] },
      { text: "Done." },
    ],
  });
  await succeeds(box.cli(["run", "read the web", "--once"]));
  const { messages } = JSON.parse((await hosts.model.requests()).at(-1).body);
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
  expect(results.map(({ is_error = false, content }) => [is_error, JSON.stringify(content)])).toEqual([
    [false, expect.stringContaining("marzipan")],
    [false, expect.stringContaining("https://")],
  ]);
  expect(await logged("--host", "agent.web.test", "--kind", "tls")).not.toEqual([]);
});
