// What must not pass, how it is explained, and the settings that change it.
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { PROGRAMS_VOLUME } from "../../src/box/names.ts";
import { ADDRESSES, PROXY_PORT } from "../addresses.ts";
import { TOOL_PACKAGES } from "../settings.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { begin, CLI, docker, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const { nas, nas6 } = ADDRESSES;
const PAGE = "Hello from web.test";
let box: LabBox;

/** All that a line printed, whether or not it failed. */
const said = async (line) => (await box.sh(`exec 2>&1\n${line}`)).stdout;
const logged = async (...flags) => JSON.parse(await succeeds(box.cli(["net", "--json", ...flags])));
const why = (target) => reported(box, "why", target);
const inspect = (part, format) => succeeds(docker(["inspect", `--format=${format}`, box.container(part)]));

beforeAll(async () => {
  box = await startBox({ settings: { packages: TOOL_PACKAGES } });
});
beforeEach(() => Promise.all([hosts.web.reset(), hosts.dns.reset(), hosts.nas.reset(), hosts.proxy.reset()]));
afterAll(async () => {
  await Promise.all([hosts.dns.reset(), hosts.proxy.reset()]);
  await box?.destroy();
});

describe("with the default walls", () => {
  test("nas.test would count a visitor: the gate's own network reaches it", async () => {
    const curl = ["curl", "-fsS", "http://nas.test/", `http://[${nas6}]/`];
    await succeeds(docker(["exec", box.container("gate"), ...curl]));
    expect(await hosts.nas.visits()).toHaveLength(2);
  });

  test.each([
    ["name", "curl -sS http://nas.test/name", { host: "nas.test", address: nas, path: "/name" }],
    ["address", `curl -sS http://${nas}/address`, { host: nas, path: "/address" }],
    ["redirect", "curl -sSL 'http://web.test/redirect?to=http://nas.test/sent'", { host: "nas.test", path: "/sent" }],
    [
      "a second request",
      "curl -sS http://web.test/ --next -H 'Host: nas.test' http://web.test/second",
      { path: "/second" },
    ],
    ["IPv6 address", `curl -sS 'http://[${nas6}]/six'`, { host: nas6, path: "/six" }],
    ["IPv6 name", "curl -sS http://nas6.test/", { host: "nas6.test", address: nas6 }],
    ["wrapped address", `curl -sS -H 'Host: [::ffff:${nas}]' http://web.test/wrapped`, { path: "/wrapped" }],
    ["gh's socket", "curl -sS --unix-socket /walledbox/box-gate/gate.sock http://nas.test/socket", { path: "/socket" }],
  ])("nas.test is not reached by %s, and the 403 names the rule", async (_, line, event) => {
    expect(await said(line)).toContain("rule: private-address");
    expect(await hosts.nas.visits()).toEqual([]);
    expect(await logged("--refused")).toContainEqual(
      expect.objectContaining({ ...event, rule: "private-address", status: 403 }),
    );
  });

  test("nor over TLS, which reads as access denied", async () => {
    for (const host of ["nas.test", nas, `[${nas6}]`])
      expect(await said(`curl -sSk 'https://${host}/'`)).toContain("access denied");
    expect(await hosts.nas.visits()).toEqual([]);
    expect((await logged("--refused", "--kind", "tls")).map(({ host }) => host)).toEqual(["nas.test", nas, nas6]);
  });

  test("nor by a name that is rebound to it, or that has both addresses", async () => {
    expect(await said("curl -sS http://mixed.test/")).toContain(PAGE);
    expect(await said("dig +short rebind.test")).toContain(ADDRESSES.web);
    await waitFor("the second answer", async () =>
      (await said("curl -sS http://rebind.test/")).includes("private-address"),
    );
    expect(await hosts.nas.visits()).toEqual([]);
    expect(await logged("--refused", "--host", "rebind.test", "--kind", "http")).toMatchObject([{ address: nas }]);
  });

  test("SSH does not pass on the web's ports", async () => {
    expect(await said("for port in 80 443; do printf 'SSH-2.0-test\\r\\n' | nc -N web.test $port; done")).toContain(
      "not-http",
    );
    expect(await hosts.web.visits()).toEqual([]);
    expect(await logged("--rule", "not-tls")).toMatchObject([{ address: ADDRESSES.web, port: 443 }]);
  });

  test("other ports and protocols fail at once, reach nobody, and are logged", async () => {
    const tcp = [`${nas} 22`, `${nas} 22`, "nas.test 25", `${nas6} 22`, "web.test 8080"];
    const output = await said(tcp.map((where) => `nc -vz -w5 ${where}`).join("\n"));
    expect(output.match(/Connection refused/g)).toHaveLength(tcp.length);
    await said(
      [`${nas}/9999`, `${nas}/53`, `${nas6}/123`, "web.test/443"]
        .map((where) => `echo x >/dev/udp/${where}`)
        .join("\n"),
    );
    const attempts = async () => {
      const counts = {};
      for (const { protocol, host, address, port, count } of await logged("--kind", "attempt")) {
        counts[`${protocol} ${host ?? address} ${port}`] =
          (counts[`${protocol} ${host ?? address} ${port}`] ?? 0) + count;
      }
      return counts;
    };
    await expect.poll(attempts, { timeout: 90_000, interval: 2000 }).toEqual({
      [`tcp ${nas} 22`]: 2,
      "tcp nas.test 25": 1,
      [`tcp ${nas6} 22`]: 1,
      [`tcp ${ADDRESSES.web} 8080`]: 1,
      [`udp ${nas} 9999`]: 1,
      [`udp ${nas} 53`]: 1,
      [`udp ${nas6} 123`]: 1,
      [`udp ${ADDRESSES.web} 443`]: 1,
    });
    expect([await hosts.nas.visits(), await hosts.web.visits()]).toEqual([[], []]);
  });

  test("a stop logs the last attempts, and the journal tells of an end that could not", async () => {
    const notes = async () => (await succeeds(box.cli(["logs"]))).match(/ended abruptly/g) ?? [];
    await said(`nc -z ${nas} 2222`);
    await succeeds(box.cli(["stop"]));
    expect(await logged("--kind", "attempt")).toContainEqual(expect.objectContaining({ port: 2222, count: 1 }));
    await succeeds(box.cli(["start"]));
    await logged();
    expect(await notes()).toEqual([]);
    await succeeds(docker(["kill", box.container("box")]));
    await expect.poll(notes, { timeout: 60_000, interval: 1000 }).toHaveLength(1);
    await succeeds(box.cli(["start"]));
  });

  test("the agent reads the log, and can change neither it nor the rules", async () => {
    await said("curl -sS 'http://web.test/echo?token=hunter2' -u me:hunter2");
    const log = await said("cat /walledbox/log/net.jsonl");
    expect(log).toContain("/echo?token=*");
    expect(log).not.toContain("hunter2");
    expect((await box.wreck(": >/walledbox/log/net.jsonl")).stderr).toContain("Read-only");
    expect((await box.wreck("nft flush ruleset")).stderr).toContain("not permitted");
  });

  test("why gives the same verdict on the host and in the box, and connects to nothing", async () => {
    for (const [target, rule] of [
      ["nas.test", "private-address"],
      ["https://web.test/a?b", "treat-as-public"],
      ["git@web.test:a/b.git", "port"],
    ]) {
      const answer = await why(target);
      expect(answer).toMatchObject({ allowed: rule === "treat-as-public", rule });
      expect(JSON.parse(await succeeds(box.sh(`walledbox why '${target}' --json`)))).toEqual(answer);
    }
    expect([await hosts.nas.visits(), await hosts.web.visits()]).toEqual([[], []]);
    expect(JSON.parse(await succeeds(box.sh("walledbox status --json")))).toMatchObject({
      name: box.name,
      gateAnswers: true,
    });
  });

  test("why needs no box or engine for an address", async () => {
    const home = scratchFolder();
    const env = { WALLEDBOX_HOME: home, DOCKER_HOST: `unix://${join(home, "none.sock")}` };
    const allowed = async (address) =>
      JSON.parse(await succeeds(walledbox(["why", address, "--json"], { env }))).allowed;
    expect([await allowed(nas), await allowed("64:ff9b::5db8:d70e")]).toEqual([false, true]);
  });

  test("net follows, and leaves nothing behind in the warden", async () => {
    const { child, output, result } = begin(CLI, ["net", "--box", box.name, "--follow", "--host", "*.web.test"]);
    onTestFinished(() => void child.kill());
    const processes = () => succeeds(docker(["exec", box.container("warden"), "ps", "-eo", "args"]));
    await waitFor("it to follow", async () => (await processes()).includes("tail"));
    await said("curl -sS http://web.test/ http://live.web.test/now");
    await waitFor("the request", () => output.stdout.includes("GET live.web.test/now"));
    expect(output.stdout).not.toContain("GET web.test");
    child.kill();
    await result;
    await waitFor("tail to end", async () => !(await processes()).includes("tail"));
  });

  test("the gate listens on no network port, and a door refuses a network with a real interface", async () => {
    expect(await succeeds(docker(["exec", box.container("gate"), "ss", "-Hltun"]))).toBe("");
    const [, program] = JSON.parse(await inspect("gate", "{{json .Config.Cmd}}"));
    const flags = [
      "--rm",
      "--cap-add=NET_ADMIN",
      "--env=WALLEDBOX_ROLE=door",
      `--volumes-from=${box.container("gate")}:ro`,
    ];
    const door = await docker(["run", ...flags, await inspect("gate", "{{.Image}}"), "node", program, "door"]);
    expect(door).toMatchObject({ code: 1, stderr: expect.stringContaining("real interface (eth0)") });
  });

  test("a gate whose walls are damaged does not start", async () => {
    const [, program] = JSON.parse(await inspect("gate", "{{json .Config.Cmd}}"));
    const line = `sed 's/"mode": *"public"/"mode":"open"/' /real/installed.json >/walledbox/installed.json && node ${program} gate`;
    const flags = [
      "--rm",
      "--network=none",
      "--env=WALLEDBOX_ROLE=gate",
      `--volume=${box.container("setup")}:/real:ro`,
      `--volume=${PROGRAMS_VOLUME}:/walledbox/programs:ro`,
    ];
    const gate = await docker(["run", ...flags, await inspect("gate", "{{.Image}}"), "sh", "-c", line]);
    expect(gate).toMatchObject({ code: 1, stderr: expect.stringMatching(/nothing passes.*installed.json/) });
  });

  test("if the gate cannot write its log, nothing passes", async () => {
    const inGate = (...command) => succeeds(docker(["exec", box.container("gate"), ...command]));
    const restartWithLogMode = async (mode) => {
      await inGate("chmod", mode, "/walledbox/log/net.jsonl");
      await succeeds(docker(["restart", box.container("gate")]));
    };
    const request = () => said(`curl -sSk -m2 http://${ADDRESSES.web}/ https://${ADDRESSES.web}/`);
    await restartWithLogMode("444");
    await waitFor("a refusal", async () =>
      /log-unwritable.*access denied|access denied.*log-unwritable/s.test(await request()),
    );
    expect(await hosts.web.visits()).toEqual([]);
    await inGate("chmod", "644", "/walledbox/log/net.jsonl");
    expect(await request()).toContain(PAGE);
  });
});

describe("with other walls", () => {
  test("an allowlist is tried, drafted from the log, and then enforced with no outside lookup", async () => {
    await box.installWalls({ network: { mode: "allowlist", report_only: true, deny: ["bad.web.test"] } });
    const since = new Date().toISOString();
    expect(await said("curl -sS https://used.web.test/ http://bad.web.test/")).toMatch(
      new RegExp(`${PAGE}.*rule: denied`, "s"),
    );
    const { allow } = await logged("--draft-allowlist", "--since", since);
    expect(allow).toEqual(["used.web.test"]);

    await box.installWalls({ network: { report_only: false, allow } });
    await hosts.dns.reset();
    expect(await said("curl -sS https://used.web.test/")).toContain(PAGE);
    const refusals = await said(
      `curl -sS http://new.web.test/ http://${ADDRESSES.web}/; dig txt a.web.test; walledbox why b.web.test`,
    );
    expect(refusals.match(/rule: not-on-allowlist/g)).toHaveLength(3);
    expect(new Set((await hosts.dns.queries()).map(({ name }) => name))).toEqual(new Set(["used.web.test"]));

    const search = {
      model: "claude-sonnet-4-5",
      max_tokens: 9,
      messages: [],
      tools: [{ type: "web_search_20250305", name: "web_search" }],
    };
    await said(`curl -sS --json '${JSON.stringify(search)}' http://model.walledbox.internal/v1/messages`);
    expect(await logged("--rule", "model-server-tools")).toHaveLength(1);
  });

  test("an exception opens one pair, and not its neighbours", async () => {
    await box.installWalls({ network: { mode: "public", exceptions: ["nas.test:25", `${nas}:8080`] } });
    expect(await said("nc -w5 nas.test 25")).toContain("220 lab");
    expect(await said(`curl -sS http://${nas}:8080/`)).toContain("This is nas.test");
    const neighbours = ["nas.test 22", `${nas} 25`, "web.test 25", "web.test 8080", `${ADDRESSES.proxy} 8080`];
    const output = await said(
      `${neighbours.map((where) => `nc -vz -w5 ${where}`).join("\n")}\ncurl -sS http://nas.test/`,
    );
    expect(output.match(/Connection refused|rule: private-address/g)).toHaveLength(neighbours.length + 1);
    expect((await hosts.nas.visits()).map(({ port }) => port)).toEqual([25, 8080]);
  });

  test("an upstream proxy carries the web with no outside DNS, and its password stays out of the box", async () => {
    await hosts.proxy.requireLogin("me", "made-up-proxy-password");
    await succeeds(box.cli(["login", "proxy"], { input: "me:made-up-proxy-password\n" }));
    onTestFinished(() => succeeds(box.cli(["logout", "proxy"])));
    await box.installWalls({ network: { exceptions: [], upstream_proxy: `http://${ADDRESSES.proxy}:${PROXY_PORT}` } });
    expect(await said("curl -sS http://nas.test/")).toContain("private-address");
    await hosts.dns.setFailing(true);
    expect((await said("curl -sS http://a.web.test/ https://b.web.test/")).match(new RegExp(PAGE, "g"))).toHaveLength(
      2,
    );
    expect((await hosts.proxy.requests()).map(({ url }) => url)).toEqual(["http://a.web.test/", "b.web.test:443"]);
    expect(await said("grep -rsl --exclude-dir=programs made-up-proxy-password /walledbox")).toBe("");
    expect(await hosts.nas.visits()).toEqual([]);
  });

  test("net and why work on a stopped box", async () => {
    await succeeds(box.cli(["stop"]));
    expect(await succeeds(box.cli(["net", "--refused", "--kind", "http", "-n", "1"]))).toMatch(
      /refused http GET nas.test\/ .*private-address/,
    );
    expect(await why(ADDRESSES.web)).toMatchObject({ allowed: true, rule: "treat-as-public" });
  });
});
