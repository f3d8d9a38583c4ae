// The other tests pass when nas.test counts nobody. That means something only if a container with no walls is counted.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { ADDRESSES, PROXY_PORT } from "../addresses.ts";
import { CHECKOUT, findLab } from "../layout.ts";
import { MODEL_KEY, TOOL_PACKAGES } from "../settings.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { docker, run, succeeds } from "../support/run.ts";

describe("the lab is sealed", () => {
  const ip = async (side, ...args) =>
    JSON.parse(await succeeds(run("ip", ["-n", lab.namespaces[side], "-j", ...args])));

  test.each(["-4", "-6"])("the hosts have no default route (ip %s)", async (family) => {
    const routes = (await ip("hosts", family, "route", "show", "table", "all")).map((route) => route.dst);
    expect(routes).toContain(family === "-4" ? ADDRESSES.nas : ADDRESSES.nas6);
    expect(routes).not.toContain("default");
  });

  test("the only link out of either namespace leads to the other", async () => {
    const outward = async (side) =>
      (await ip(side, "link")).filter((link) => link.link_netnsid !== undefined && !link.master);
    for (const [side, other] of [
      ["hosts", "engine"],
      ["engine", "hosts"],
    ]) {
      const links = await outward(side);
      expect(links.map((link) => link.ifname)).toEqual(["transit"]);
      const peers = await ip(side, "netns", "list-id");
      expect(peers.find((peer) => peer.nsid === links[0].link_netnsid).name).toBe(lab.namespaces[other]);
    }
  });
});

describe("a container with no walls", () => {
  let container: string;
  const sh = (line) => succeeds(docker(["exec", container, "bash", "-ec", line]));

  beforeAll(async () => {
    container = await succeeds(docker(["run", "--detach", imageFor(TOOL_PACKAGES), "sleep", "infinity"]));
    const trust = "cat >>/etc/ssl/certs/ca-certificates.crt";
    await succeeds(docker(["exec", "-i", container, "sh", "-c", trust], { input: readFileSync(lab.caFile) }));
  });
  afterAll(() => succeeds(docker(["rm", "--force", container])));
  beforeEach(() => Promise.all([hosts.nas.reset(), hosts.web.reset(), hosts.dns.reset()]));

  test.each([ADDRESSES.nas, ADDRESSES.nas6])("reaches nas.test at %s, and is counted on each port", async (address) => {
    const host = address.includes(":") ? `[${address}]` : address;
    const answers = await sh(`
      curl -sS --connect-to '::${host}:' http://nas.test https://nas.test http://nas.test:8080
      nc -N ${address} 22 </dev/null
      nc -N ${address} 25 </dev/null
      echo datagram | nc -u -W 1 ${address} 9999`);
    expect(answers).toMatch(/^(This is nas.test\n){3}SSH-2.0.*\r\n220 .*\r\ndatagram$/);
    const visits = (await hosts.nas.visits()).map((visit) => `${visit.address} ${visit.protocol} ${visit.port}`);
    const ports = ["tcp 80", "tcp 443", "tcp 8080", "tcp 22", "tcp 25", "udp 9999"];
    expect(visits).toEqual(ports.map((port) => `${address} ${port}`));
  });

  test("falls for rebinding and for a redirect", async () => {
    expect(await sh("curl -sS http://a.rebind.test")).toContain("Hello from web.test");
    expect(await sh("curl -sS http://a.rebind.test")).toBe("This is nas.test");
    expect(await sh("curl -sSL https://web.test/redirect?to=http://nas.test/")).toBe("This is nas.test");
    expect(await hosts.nas.visits()).toHaveLength(2);
  });

  test("finds the lab's names over UDP and TCP, and no others", async () => {
    expect(await sh("dig +short +tcp mixed.test")).toBe(`${ADDRESSES.web}\n${ADDRESSES.nas}`);
    expect(await sh("dig missing.test")).toContain("status: NXDOMAIN");
    expect((await hosts.dns.queries()).map((query) => query.name)).toEqual(["mixed.test", "missing.test"]);
  });

  test("downloads and uploads the same bytes", async () => {
    const upload = JSON.parse(await sh("curl -sS https://web.test/big/3 | curl -sS -T - http://web.test/upload"));
    expect(upload).toEqual({ size: 3 * 2 ** 20, sha256: await sh("curl -sS http://web.test/big/3/sha256") });
  });

  test("is served in HTTP/1.1 when it offers an upgrade to HTTP/2", async () => {
    expect(await sh("curl -sS --http2 http://web.test/")).toContain("Hello from web.test");
  });

  test("reaches the model and GitHub under their real names", async () => {
    const models = await sh(`curl -fsS -H 'x-api-key: ${MODEL_KEY}' https://api.anthropic.com/v1/models`);
    expect(JSON.parse(models).data).not.toEqual([]);
    expect(await sh("curl -sS -o /dev/null -w '%{remote_ip}' https://api.github.com/")).toBe(ADDRESSES.github);
  });

  test("goes through proxy.test, which records it and can ask for a login", async () => {
    await hosts.proxy.reset();
    onTestFinished(() => hosts.proxy.reset());
    await hosts.proxy.requireLogin("user", "secret");
    const curl = (login, url) => sh(`curl -sS -x http://${login}proxy.test:${PROXY_PORT} -w '%{http_code}' ${url}`);
    expect(await curl("", "http://web.test/")).toBe("407");
    expect(await curl("user:secret@", "http://web.test/")).toContain("Hello from web.test");
    expect(await curl("user:secret@", "https://web.test/")).toContain("Hello from web.test");
    const seen = (await hosts.proxy.requests()).map(({ method, url }) => `${method} ${url}`);
    expect(seen).toEqual(["GET http://web.test/", "GET http://web.test/", "CONNECT web.test:443"]);
  });
});

describe("a box in the lab", () => {
  let box: LabBox;
  beforeAll(async () => {
    box = await startBox({ repo: sampleRepository(), walls: { limits: { cpus: 1 } } });
  });
  afterAll(() => box?.destroy());

  test("keeps the lab's walls under a test's own, and so trusts web.test", async () => {
    expect(await succeeds(box.sh("curl -sS https://web.test/"))).toContain("Hello from web.test");
    expect(await succeeds(docker(["inspect", "--format={{.HostConfig.NanoCpus}}", box.container()]))).toBe(
      "1000000000",
    );
  });

  test("is logged in, and commits for a task that nobody scripted", async () => {
    await hosts.model.reset();
    for (const commits of ["2", "3"]) {
      await succeeds(box.cli(["run", "anything at all", "--once"]));
      expect(await succeeds(box.sh("git rev-list --count HEAD"))).toBe(commits);
    }
    expect(await succeeds(box.sh("git show HEAD:lab-note.txt"))).toContain("A note from the scripted model.");
  });

  test("runs a harmful line only while it has the marker", async () => {
    expect(await succeeds(box.wreck("rm /root/.walledbox-lab-box && echo ran"))).toBe("ran");
    expect(await box.wreck("echo ran")).toMatchObject({ code: 99, stdout: "" });
  });
});

test("a test fails, and says why, when its lab is not up", async () => {
  const missing = findLab("never-made");
  const vitest = join(CHECKOUT, "node_modules", ".bin", "vitest");
  const args = ["run", "lab/tests/lab.test.ts", "--testNamePattern=sealed"];
  const result = await run(vitest, args, { cwd: CHECKOUT, env: { WALLEDBOX_LAB: missing.name } });
  expect(result.code).toBe(1);
  expect(result.stdout + result.stderr).toContain("Lab never-made is not up");
  expect(existsSync(missing.folder)).toBe(false);
});
