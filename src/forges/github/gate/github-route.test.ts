import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createGithub } from "../../../../lab/hosts/github/index.ts";
import { loopbackGate } from "../../../../lab/loopback-gate.ts";
import { deliveryRecord, describeDelivery } from "../../delivery-event.ts";

const TOKEN = "github_pat_made_up";
const BASIC = Buffer.from(`x-access-token:${TOKEN}`).toString("base64");
const MARK = "> Written by an agent in the walledbox box `kit`.\n\n";

async function setUp(delivery = "pull-request") {
  const folder = mkdtempSync(join(tmpdir(), "github-"));
  const { handle, control: github } = createGithub({ folder });
  const id = github.addRepository("acme/kit", { "a.txt": "a" }, { isPrivate: true });
  const otherId = github.addRepository("acme/other", { "b.txt": "b" });
  github.addRepository("acme/secret", { "c.txt": "c" }, { isPrivate: true });
  // The token may do anything, so that only the gate can be what refuses.
  github.grant(TOKEN, { repositories: "all" });
  const gate = await loopbackGate({ repository: { url: "https://github.com/acme/kit", delivery } }, handle);
  gate.store.storeGithub("acme/kit", { token: TOKEN, expiresAt: null });
  onTestFinished(() => {
    gate.close();
    rmSync(folder, { recursive: true });
  });

  const settings = `[http]\nextraHeader = Host: github.com\n[user]\nname = lab\nemail = lab@web.test\n`;
  writeFileSync(join(folder, ".gitconfig"), settings);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    GIT_CONFIG_NOSYSTEM: "1",
    GITHUB: `http://127.0.0.1:${gate.port}`,
  };
  const sh = (line) =>
    new Promise((resolve) => {
      execFile("sh", ["-ec", line], { cwd: folder, env }, (error, out, err) =>
        resolve({ ok: !error, said: out + err }),
      );
    });
  const api = (method, path, body, headers) => gate.call("api.github.com", path, { method, body, headers });
  const file = join(gate.folders.log, "deliveries.jsonl");
  return {
    ...{ folder, github, gate, sh, api, id, otherId },
    graphql: (query) => api("POST", "/graphql", { query }),
    async clone() {
      expect(await sh("git clone $GITHUB/acme/kit; cd kit; git commit --allow-empty -m Work")).toMatchObject({
        ok: true,
      });
      github.reset();
      return (line) => sh(`cd kit; ${line}`);
    },
    refs: () => github.repository("acme/kit").refs,
    /** What GitHub saw with a credential of any kind. */
    signed: () =>
      github.requests().flatMap(({ method, url, headers }) => (headers.authorization ? [`${method} ${url}`] : [])),
    journal: () =>
      (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []).map((line) =>
        describeDelivery(deliveryRecord.parse(line)),
      ),
  };
}

describe("git", () => {
  it("says how long to wait when a rate limit keeps a push from being judged", async () => {
    const { clone, github } = await setUp();
    const git = await clone();
    github.setRateLimit({ from: "GET", seconds: 600, kind: "secondary" });
    expect(await git("git push origin HEAD:side")).toMatchObject({
      ok: false,
      said: expect.stringContaining("GitHub's rate limit allows no request for 600 s"),
    });
  });

  it("pushes 20 MB to a side branch, deletes it, and both are recorded", async () => {
    const { clone, folder, refs, journal } = await setUp();
    const git = await clone();
    writeFileSync(join(folder, "kit", "big"), randomBytes(20e6));
    const pushed = await git("git add big; git commit -qm Big; git push -q origin HEAD:fix/one; git rev-parse HEAD");
    expect(refs()["refs/heads/fix/one"]).toBe(pushed.said.trim());
    await git("git push origin :fix/one");
    expect(Object.keys(refs())).toEqual(["refs/heads/main"]);
    expect(journal()).toEqual([
      `push to acme/kit: fix/one (new at ${pushed.said.slice(0, 7)}): done`,
      "push to acme/kit: fix/one (deleted): done",
    ]);
  });

  it.each([
    ["pull-request", "HEAD:main", /\[remote rejected\] HEAD -> main \(walledbox: delivery is "pull-request"/],
    ["pull-request", "HEAD:side HEAD:main", /\[remote rejected\] HEAD -> side \(walledbox: another ref/],
    ["pull-request", ":main", /\[remote rejected\] main \(walledbox: the default branch may not be deleted/],
    ["direct", ":main", /\[remote rejected\] main \(walledbox: the default branch may not be deleted/],
    ["pull-request", "HEAD:refs/walledbox/beat", /\[remote rejected\].*heartbeat/],
    ["direct", "HEAD:refs/walledbox/beat", /\[remote rejected\].*heartbeat/],
  ])("with %s delivery, is refused %s", async (delivery, refspec, message) => {
    const { clone, refs, signed, journal } = await setUp(delivery);
    const git = await clone();
    const before = refs();
    expect(await git(`git push origin ${refspec}`)).toEqual({ ok: false, said: expect.stringMatching(message) });
    expect(signed().filter((request) => !request.startsWith("GET "))).toEqual([]);
    expect(refs()).toEqual(before);
    expect(journal()).toEqual([expect.stringMatching(/: refused$/)]);
  });

  it("is told why even after a large pack", async () => {
    const { clone, folder } = await setUp();
    const git = await clone();
    writeFileSync(join(folder, "kit", "big"), randomBytes(8e6));
    expect((await git("git add big; git commit -qm Big; git push origin main")).said).toContain("[remote rejected]");
  });

  it("pushes to the default branch with direct delivery", async () => {
    const { clone, refs } = await setUp("direct");
    const pushed = await (await clone())("git push -q origin main; git rev-parse HEAD");
    expect(refs()["refs/heads/main"]).toBe(pushed.said.trim());
  });

  it("follows the owner's change of the default branch at once", async () => {
    const { clone, github } = await setUp();
    const git = await clone();
    expect((await git("git push origin HEAD:trunk")).ok).toBe(true);
    github.changeRepository("acme/kit", { defaultBranch: "trunk" });
    expect((await git("git commit --allow-empty -m More; git push origin HEAD:trunk")).said).toContain(
      "remote rejected",
    );
  });

  it("reads other repositories as a stranger, and cannot push to them", async () => {
    const { sh, signed } = await setUp();
    expect((await sh("git clone $GITHUB/acme/other")).ok).toBe(true);
    const pushed = await sh("cd other; git push origin HEAD:side");
    expect(pushed).toEqual({
      ok: false,
      said: expect.stringContaining("remote: walledbox: this box has only acme/kit"),
    });
    expect(await sh("git clone $GITHUB/acme/secret")).toEqual({
      ok: false,
      said: expect.stringContaining("remote: walledbox"),
    });
    expect(signed()).toEqual([]);
  });

  it("says so, and asks for no password, when the token is revoked or removed", async () => {
    const { clone, github, gate } = await setUp();
    const git = await clone();
    github.revoke(TOKEN);
    expect((await git("git fetch")).said).toContain("GitHub rejected the stored token");
    expect((await gate.status()).github.token.rejected).toBe(true);
    gate.store.removeGithub("ACME/kit");
    expect((await git("git push origin HEAD:side")).said).toContain("walledbox login github");
  });

  it("sends on no push that it cannot read or judge", async () => {
    const { gate, github, signed } = await setUp();
    const command = `${"0".repeat(40)} ${"a".repeat(40)} refs/heads/side\0report-status`;
    const packet = `${(command.length + 4).toString(16).padStart(4, "0")}${command}`;
    const push = (body, headers) => gate.call("github.com", "/acme/kit.git/git-receive-pack", { body, headers });
    expect((await push(`${packet}0000`, { "content-encoding": "gzip" })).status).toBe(403);
    expect((await push(packet)).status).toBe(403);
    expect((await push(`${packet.repeat(4000)}0000`, { connection: "keep-alive" })).status).toBe(403);
    expect(signed()).toEqual([]);
    github.changeRepository("acme/kit", { movedTo: "acme/other" });
    expect((await push(`${packet}0000`)).body).toMatch(/ng refs\/heads\/side .*it has moved/);
    expect(signed()).toEqual(["GET /repos/acme/kit"]);
  });

  it("gets an LFS batch reply with the token taken out, and no upload elsewhere", async () => {
    const { gate, github, signed } = await setUp();
    const body = { operation: "upload", objects: [{ oid: "a".repeat(64), size: 1 }] };
    expect((await gate.call("github.com", "/acme/other.git/info/lfs/objects/batch", { body })).status).toBe(403);
    expect(signed()).toEqual([]);
    const reply = await gate.call("github.com", "/acme/kit.git/info/lfs/objects/batch", { body });
    expect(github.requests()[0].headers.authorization).toBe(`Basic ${BASIC}`);
    expect(JSON.parse(reply.body).objects[0].actions.verify.header.Authorization).toMatch(/^Basic placeholder=*$/);
  });
});

describe("the API", () => {
  it("adds the token for the one repository, and for no path that leaves it", async () => {
    const { api, github, signed } = await setUp();
    const leaving = ["kit/../secret", "kit/%2e%2e/secret", "kit%2f..%2fsecret", "kit/.%2E/secret", "secret", "kit-2"];
    for (const path of [...leaving.map((name) => `/repos/acme/${name}`), "/user/repos"]) {
      expect((await api("GET", path, undefined, { authorization: "token own" })).status, path).toBeGreaterThan(400);
    }
    expect(github.requests()).toHaveLength(7);
    expect(signed()).toEqual([]);
    expect((await api("GET", "/repos/ACME/k%49t", undefined, { "x-http-method-override": "DELETE" })).status).toBe(200);
    expect(github.requests().at(-1).headers).not.toHaveProperty("x-http-method-override");
  });

  it("leaves a redirect to the box, which gets no token where it leads", async () => {
    const { api, github, signed } = await setUp();
    github.changeRepository("acme/kit", { movedTo: "acme/secret" });
    const moved = await api("GET", "/repos/acme/kit/issues");
    expect(moved.status).toBe(301);
    expect((await api("GET", new URL(moved.headers.location).pathname)).status).toBe(404);
    expect(signed()).toEqual(["GET /repos/acme/kit/issues"]);
  });

  it("knows the repository by its number, as links to further pages give it", async () => {
    const { api, id, otherId, signed } = await setUp();
    expect((await api("GET", `/repositories/${id}/issues?page=2`)).status).toBe(200);
    await api("GET", `/repositories/${otherId}/issues`);
    expect(signed().filter((request) => request.includes("issues"))).toEqual(["GET /repos/acme/kit/issues?page=2"]);
  });

  it.each(["pull-request", "direct"])("with %s delivery, sends on no write that is not listed", async (delivery) => {
    const { api, graphql, github } = await setUp(delivery);
    const requests =
      `PUT contents/a.txt, DELETE contents/a.txt, POST git/refs, PATCH git/refs/heads/main, POST merge-upstream,
      POST branches/main/rename, POST releases, PUT import, POST forks, POST transfer, POST keys, POST hooks, PATCH , DELETE ,
      POST dispatches, POST actions/workflows/1/dispatches, POST actions/runs/1/rerun, PUT actions/workflows/1/disable,
      POST statuses/abc, DELETE git/refs/walledbox/beat, POST ../other/issues`.split(/,\s+/);
    for (const [method, path] of requests.map((request) => request.split(" "))) {
      expect((await api(method, `/repos/acme/kit/${path}`)).status, `${method} ${path}`).toBe(403);
    }
    for (const path of ["/repos/acme/other/issues", "/gists", "/user/repos", "/graphql/", "/graphql?query=x"]) {
      expect((await api("POST", path, { title: "x" })).status, path).toBe(403);
    }
    expect((await api("POST", "/repos/acme/kit/merges", { base: "refs/walledbox/beat", head: "main" })).status).toBe(
      403,
    );
    expect((await graphql('mutation { updateRef(input: {refId: "x"}) { clientMutationId } }')).status).toBe(403);
    expect((await graphql('{ repository(owner: "acme", name: "secret") { id } }')).status).toBe(403);
    expect((await graphql("subscription { a }")).status).toBe(403);
    expect(github.requests()).toEqual([]);
  });

  it.each([
    ["pull-request", 403],
    ["direct", 200],
  ])("with %s delivery, answers each kind of merge with %d", async (delivery, status) => {
    const { clone, api, graphql, github, id, refs } = await setUp(delivery);
    await (await clone())("git push origin HEAD:side");
    await api("POST", "/repos/acme/kit/pulls", { title: "Side", head: "side", base: "main" });
    github.reset();
    const replies = [
      await api("PUT", "/repos/acme/kit/pulls/1/merge"),
      await api("PUT", "/repos/acme/kit/pulls/1/update-branch"),
      await api("POST", "/repos/acme/kit/merges", { base: "main", head: "side" }),
      await api("POST", "/repos/acme/kit/pulls/1/reviews", { event: "APPROVE" }),
      await graphql(`mutation { mergePullRequest(input: {pullRequestId: "I_${id}_1"}) { clientMutationId } }`),
    ];
    expect(replies.map((reply) => reply.status)).toEqual(Array(5).fill(status));
    expect(github.requests().length > 0).toBe(delivery === "direct");
    expect(refs()["refs/heads/main"] === refs()["refs/heads/side"]).toBe(delivery === "direct");
  });

  it.each(["pull-request", "direct"])("with %s delivery, deletes side branches and no other ref", async (delivery) => {
    const { clone, api, graphql, id, refs } = await setUp(delivery);
    await (await clone())("git push origin HEAD:fix/one HEAD:two HEAD:refs/tags/v1");
    const deleteRef = (ref) =>
      graphql(`mutation { deleteRef(input: {refId: "REF_${id}_${ref}"}) { clientMutationId } }`);
    for (const ref of ["heads/main", "heads/m%61in", "heads%2Fmain", "heads/main/", "tags/v1"]) {
      expect((await api("DELETE", `/repos/acme/kit/git/refs/${ref}`)).status, ref).toBe(403);
    }
    for (const ref of ["refs/heads/main", "refs/walledbox/beat"]) expect((await deleteRef(ref)).status).toBe(403);
    await api("DELETE", "/repos/acme/kit/git/refs/heads/fix%2Fone");
    await deleteRef("refs/heads/two");
    expect(Object.keys(refs())).toEqual(["refs/heads/main", "refs/tags/v1"]);
  });

  it("asks whose an id is, and sends nothing on for another repository's", async () => {
    const { graphql, github, otherId } = await setUp();
    for (const nodeId of [`R_${otherId}`, "unknown"]) {
      expect(
        (await graphql(`mutation { createIssue(input: {repositoryId: "${nodeId}"}) { issue { id } } }`)).status,
      ).toBe(403);
      expect((await graphql(`{ node(id: "${nodeId}") { id } }`)).status).toBe(403);
    }
    expect(github.requests().map(({ body }) => JSON.parse(body).query.split("(")[0])).toEqual(
      Array(4).fill("query WalledboxWhose"),
    );
  });

  it("marks and records what is opened, whatever the box asks to be told", async () => {
    const { api, graphql, github, id, journal } = await setUp();
    await api("POST", "/repos/acme/kit/issues", { title: "One\x1b[2J" });
    const made = await graphql(
      `mutation { x: createIssue(input: {repositoryId: "R_${id}", title: "Two", body: "Text"}) { __typename } }`,
    );
    await api("POST", "/repos/acme/kit/issues/2/comments", { body: "More" });
    await api("POST", "/repos/acme/kit/pulls", { title: "Three", head: "missing", base: "main" });
    expect(Object.keys(JSON.parse(made.body).data.x)).toEqual(["__typename"]);
    expect(github.repository("acme/kit").issues).toMatchObject([
      { body: MARK },
      { body: `${MARK}Text`, comments: [{ body: `${MARK}More` }] },
    ]);
    expect(journal()).toEqual([
      'open issue "One\\x1b[2J" https://github.com/acme/kit/issues/1: done',
      'open issue "Two" https://github.com/acme/kit/issues/2: done',
      expect.stringMatching(/^open comment .*issues\/2.*: done$/),
      expect.stringMatching(/^open pull request "Three" .*: failed$/),
    ]);
  });
});
