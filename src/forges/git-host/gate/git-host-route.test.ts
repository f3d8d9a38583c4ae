// Real git, through the gate's real routes, to `git http-backend`.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createGitHost } from "../../../../lab/hosts/git-host.ts";
import { loopbackGate } from "../../../../lab/loopback-gate.ts";
import { createRoutes } from "../../../gate/routes.ts";
import { asker } from "../../../login/gate/ask.ts";
import { carryOut } from "../../../login/gate/carry-out.ts";
import { wallsSchema } from "../../../policy/schema.ts";
import { deliveryRecord, describeDelivery } from "../../delivery-event.ts";
import { gitAuthorization } from "../../git-authorization.ts";
import { gitHostConfig, throughGateConfig } from "../box-setup.ts";
import pushScript from "../warden/push-branch.sh?raw";

vi.setConfig({ testTimeout: 60_000 });

const TOKEN = "made-up-git-token";
const OWN = "group/sub/kit";
const NAME = `git.test:8443/${OWN}`;
const ADDRESS = `https://${NAME}.git`;
const REFS = "info/refs?service=git-upload-pack";
const OID = "a".repeat(64);

async function setUp(delivery = "pull-request") {
  const folder = mkdtempSync(join(tmpdir(), "git-host-"));
  const { handle, control: server } = createGitHost(folder);
  server.addRepository(OWN, { "a.txt": "a" });
  // The token may do anything, so that only the gate can be what refuses.
  server.grant(TOKEN, "write");
  const gate = await loopbackGate({ repository: { url: ADDRESS, delivery } }, handle);
  gate.store.storeGit(NAME, TOKEN);
  onTestFinished(() => {
    gate.close();
    rmSync(folder, { recursive: true });
  });

  // The proxy setting stands in for the door, which sends port 80 to the gate.
  const settings = `[http]\nproxy = http://127.0.0.1:${gate.port}\n[user]\nname = lab\nemail = lab@web.test\n`;
  writeFileSync(join(folder, ".gitconfig"), `${settings}${gitHostConfig(ADDRESS)}${throughGateConfig(ADDRESS)}`);
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
  const sh = (line, ...args) =>
    new Promise((resolve) => {
      execFile("bash", ["-eo", "pipefail", "-c", line, "sh", ...args], { cwd: folder, env }, (error, out, err) =>
        resolve({ code: error?.code ?? 0, said: out + err }),
      );
    });
  const ask = asker(async (sent) => {
    const { origin, method, target, headers, body } = gate.diverted(sent);
    return (await once(request(origin, { method, path: target, headers }).end(body), "response"))[0];
  });
  return {
    ...{ gate, server, sh },
    async clone() {
      expect(await sh(`git clone -q ${ADDRESS}; cd kit; git commit -q --allow-empty -m Work`)).toEqual({
        code: 0,
        said: "",
      });
      server.reset();
      return (line) => sh(`cd kit; ${line}`);
    },
    logIn: (token, url = ADDRESS) => carryOut({ action: "login-git", url, token }, gate.store, () => ask),
    refs: () => server.git(OWN, "for-each-ref", "--format=%(refname) %(subject)").trim().split("\n"),
    seen: () => server.requests().map(({ method, host, url }) => `${method} ${host}${url}`),
    journal: () =>
      readFileSync(join(gate.folders.log, "deliveries.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map((line) => describeDelivery(deliveryRecord.parse(line))),
  };
}

describe("a push", () => {
  it("of a large side branch and a tag arrives, and is recorded", async () => {
    const { clone, refs, journal } = await setUp();
    const git = await clone();
    const line = "head -c 5000000 /dev/urandom >big; git add big; git commit -qm Big; git tag v1";
    expect(await git(`${line}; git push -q origin HEAD:fix/one v1`)).toEqual({ code: 0, said: "" });
    expect(refs()).toEqual(["refs/heads/fix/one Big", "refs/heads/main Begin", "refs/tags/v1 Big"]);
    expect(journal()).toEqual([expect.stringMatching(/^push to git.test:8443\/group\/sub\/kit: fix\/one .*: done$/)]);
  });

  it.each([
    ["pull-request", "HEAD:main", 'delivery is "pull-request"'],
    ["pull-request", "HEAD:refs/heads/MAIN", 'delivery is "pull-request"'],
    ["pull-request", "HEAD:side HEAD:main", "another ref in this push"],
    ["pull-request", "HEAD:refs/tags/main", "git would take this ref"],
    ["pull-request", "HEAD:side -o merge_request.auto_merge", "push options"],
    ["pull-request", "HEAD:refs/for/main", "only branches, tags and notes"],
    ["direct", "HEAD:side -o repo.private=false", "push options"],
    ["direct", ":main", "the default branch may not be deleted"],
  ])("with %s delivery is refused %s", async (delivery, words, reason) => {
    const { clone, refs, seen } = await setUp(delivery);
    const git = await clone();
    expect(await git(`git push origin ${words}`)).toEqual({
      code: 1,
      said: expect.stringContaining(`(walledbox: ${reason}`),
    });
    expect(seen().filter((line) => line.startsWith("POST"))).toEqual([]);
    expect(refs()).toEqual(["refs/heads/main Begin"]);
  });

  it("to the default branch arrives with direct delivery", async () => {
    const { clone, refs } = await setUp("direct");
    await (await clone())("git push origin main");
    expect(refs()).toEqual(["refs/heads/main Work"]);
  });

  it("follows a change of the default branch at once, and is refused while there is none", async () => {
    const { clone, server } = await setUp();
    const git = await clone();
    server.git(OWN, "symbolic-ref", "HEAD", "refs/heads/trunk");
    expect((await git("git push origin HEAD:trunk")).said).toContain("has no default branch yet");
    server.git(OWN, "branch", "trunk", "main");
    expect((await git("git push origin HEAD:trunk")).said).toContain("open a pull request for trunk");
    expect((await git("git push origin HEAD:main")).code).toBe(0);
  });

  it("of a task makes a branch or replaces its own commit, and leaves any other alone", async () => {
    const { clone, sh, refs } = await setUp("direct");
    const git = await clone();
    const commit = async (subject) =>
      (await git(`git commit -q --amend --allow-empty -m ${subject}; git rev-parse HEAD`)).said.trim();
    const push = async (...args) => (await sh(pushScript, "kit", ADDRESS, ...args)).code;
    const [first, second] = [await commit("First"), await commit("Second")];
    expect([await push(first, "t1", ""), await push(first, "t1", ""), await push(second, "t1", "")]).toEqual([0, 0, 3]);
    expect([await push(second, "main", ""), await push(second, "t1", first)]).toEqual([3, 0]);
    expect(refs()).toEqual(["refs/heads/main Begin", "refs/heads/t1 Second"]);
  });
});

describe("the token", () => {
  it("goes to the path in walls.toml, however the box spells the repository", async () => {
    const { gate, sh, seen, server } = await setUp();
    for (const start of ["git@git.test:", "ssh://git@git.test/", "https://git.test/"])
      expect((await sh(`git ls-remote ${start}${OWN}.git`)).said).toContain("refs/heads/main");
    server.reset();
    const headers = { authorization: "Basic b3du", cookie: "a=b", "x-http-method-override": "DELETE" };
    expect((await gate.call("GIT.test:99", `/GROUP/sub/Kit/${REFS}`, { headers })).status).toBe(200);
    expect(seen()).toEqual([`GET ${NAME}.git/${REFS}`]);
    expect(server.requests()[0].headers.authorization).toBe(gitAuthorization(TOKEN));
    expect(JSON.stringify(server.requests())).not.toMatch(/cookie|override/);
  });

  it("goes with no other request that begins as the repository's does", async () => {
    const { gate, seen } = await setUp();
    for (const rest of [
      ...["-client.git", ".wiki.git", "/below.git", ".git.git", ".git/../other.git", ".git/%2e%2e/other.git"].map(
        (name) => `${name}/${REFS}`,
      ),
      ...[`.git%2f${REFS}`, `.git//${REFS}`, `.git;x/${REFS}`, `.git/${REFS}&go=1`, `.git/${REFS}/../../x`],
      ...["", ".git/HEAD", "/-/settings/access_tokens", `.git/info/lfs/objects/${OID}/../../../../other.git`],
    ]) {
      const { status, headers } = await gate.call("git.test", `/${OWN}${rest}`);
      expect([status, headers.location]).toEqual([307, `https://${NAME}${rest}`]);
    }
    expect((await gate.call("git.test", `/${OWN}.git/${REFS}`, { method: "DELETE" })).status).toBe(307);
    expect((await gate.call("git.test", `/${OWN}.git/info/lfs/locks`, { body: {} })).body).toContain("LFS locks");
    expect(seen()).toEqual([]);
  });

  it("has no route for another host, another path, or TLS that the gate ended for a secret", async () => {
    const { gate } = await setUp();
    const { routes } = createRoutes(
      { name: "kit", walls: wallsSchema.parse({ repository: { url: ADDRESS } }) },
      gate.folders,
    );
    const isServed = (host, path, isTls = false) =>
      routes.some((route) => route.serves(host, { target: `${path}/${REFS}`, isTls }));
    expect(isServed("git.test", `/${OWN}.git`)).toBe(true);
    expect(isServed("git.test", `/${OWN}.git`, true)).toBe(false);
    expect(isServed("sub.git.test", `/${OWN}.git`)).toBe(false);
    for (const path of ["/group/other.git", "/api/v4", "/group/sub/\u212ait.git", `/x/../${OWN}.git`])
      expect(isServed("git.test", path)).toBe(false);
  });

  it("does not follow a redirect", async () => {
    const { gate, server, seen } = await setUp();
    server.move(OWN, "https://git.test:8443/group/other.git");
    const command = `${"0".repeat(40)} ${"a".repeat(40)} refs/heads/side\0report-status`;
    const body = `${(command.length + 4).toString(16).padStart(4, "0")}${command}0000`;
    expect((await gate.call("git.test", `/${OWN}.git/${REFS}`)).status).toBe(301);
    expect((await gate.call("git.test", `/${OWN}.git/git-receive-pack`, { body })).body).toMatch(/ng .*has moved/);
    expect(new Set(seen())).toEqual(new Set([`GET ${NAME}.git/${REFS}`]));
  });

  it("is not in an LFS reply, and nor is the login that the server makes", async () => {
    const { gate } = await setUp();
    const body = { operation: "upload", objects: [{ oid: OID, size: 1 }] };
    const reply = await gate.call("git.test", `/${OWN}.git/info/lfs/objects/batch`, { body });
    expect(JSON.parse(reply.body).objects[0].actions).toEqual({
      upload: {
        href: `http://git.test/${OWN}.git/gitlab-lfs/objects/${OID}/1`,
        header: { "Transfer-Encoding": "chunked" },
      },
      verify: { href: `http://git.test/${OWN}.git/info/lfs/verify`, header: {} },
    });
  });

  it("is named as the cause when it is revoked, and without one the box goes to the server by itself", async () => {
    const { clone, server, gate, sh } = await setUp();
    const git = await clone();
    server.grant(TOKEN);
    expect((await git("git fetch")).said).toMatch(/git.test:8443 rejected the stored token.*walledbox login git$/m);
    expect((await gate.status()).git).toEqual({
      repository: NAME,
      delivery: "pull-request",
      token: { rejected: true },
    });
    gate.store.removeGit(NAME);
    expect((await gate.call("git.test", `/${OWN}.git/${REFS}`)).headers.location).toBe(`${ADDRESS}/${REFS}`);
    expect((await sh(`echo url=${ADDRESS} | git credential fill`)).said).toContain("runs: walledbox login git");
  });
});

describe("a login", () => {
  it("is stored once the server has taken it, and says whether it can push", async () => {
    const { logIn, server, gate } = await setUp();
    server.grant("made-up-reader", "read");
    expect(await logIn(TOKEN)).toEqual({ repository: NAME, canPush: true });
    expect(await logIn("made-up-reader")).toEqual({ repository: NAME, canPush: false });
    expect(gate.store.git(NAME).token).toBe("made-up-reader");
  });

  it("that fails leaves the one before it", async () => {
    const { logIn, server, gate, seen } = await setUp();
    await expect(logIn("made-up-wrong")).rejects.toThrow("rejected this token");
    await expect(logIn(TOKEN, "https://git.test:8443/group/none.git")).rejects.toThrow("cannot read");
    server.move(OWN, "https://elsewhere.test/kit.git");
    await expect(logIn(TOKEN)).rejects.toThrow("redirects");
    expect([gate.store.gitRepositories(), gate.store.git(NAME).token, seen().length]).toEqual([[NAME], TOKEN, 3]);
  });
});
