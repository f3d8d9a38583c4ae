import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createGithub } from "../../../lab/hosts/github/index.ts";
import { loopbackGate } from "../../../lab/loopback-gate.ts";
import { wallsSchema } from "../../policy/schema.ts";
import { createScriptedModel, WORKSPACE } from "../../scripted-model/server.ts";
import { asker } from "./ask.ts";
import { carryOut } from "./carry-out.ts";

const route = { walls: wallsSchema.parse({}), extraCa: "", ownerNetworks: [] };

async function setUp(upstream) {
  const gate = await loopbackGate({}, upstream);
  onTestFinished(gate.close);
  const ask = asker(async (sent) => {
    const { origin, method, target, headers, body } = gate.diverted(sent);
    return (await once(request(origin, { method, path: target, headers }).end(body), "response"))[0];
  });
  return { gate, store: gate.store, run: (job) => carryOut({ route, ...job }, gate.store, () => ask) };
}

describe("a model login", () => {
  const job = { action: "login-model", kind: "api-key", token: "sk-new" };
  const answering = (status, json) => (_request, response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  const error = (message) => ({ error: { type: "error", message } });

  it.each([
    [200, { input_tokens: 8 }, null],
    [404, error("model: claude-haiku-4-5"), null],
    [400, error("Invalid model name: claude-haiku-4-5"), null],
    [429, error("Too many requests"), expect.stringContaining("Too many")],
    [400, error("Your credit balance is too low"), expect.stringContaining("credit balance")],
  ])("is stored, for the gate's user alone, after %d %j", async (status, json, warning) => {
    const { gate, run, store } = await setUp(answering(status, json));
    expect(await run(job)).toEqual({ kind: "api-key", warning });
    expect(store.model().token).toBe("sk-new");
    expect(statSync(join(gate.folders.credentials, "model.json")).mode & 0o777).toBe(0o600);
  });

  it.each([
    [answering(401, error("sk-new is not a key")), /rejected this credential \(401 … is not a key\)/],
    [answering(200, { hotel: "Accept our terms" }), /did not confirm/],
    [answering(404, error("Not found")), /did not confirm/],
    [answering(400, error("This organization has been disabled.")), /did not confirm.*has been disabled/],
    [answering(400, error("anthropic-workspace-id is required when authenticating with")), /id of a workspace/],
    [answering(400, error("anthropic-workspace-id header must be a valid workspace ID.")), /id of a workspace/],
    [answering(529, error("Overloaded")), /did not confirm/],
    [(incoming) => incoming.socket.destroy(), /could not be reached/],
  ])("leaves the old one in place if the check fails (%#)", async (upstream, message) => {
    const { run, store } = await setUp(upstream);
    store.storeModel({ kind: "api-key", token: "sk-old" });
    await expect(run(job)).rejects.toThrow(message);
    expect(store.model().token).toBe("sk-old");
  });

  it("takes a key for several workspaces only with the id of one that it may use", async () => {
    const { run, store } = await setUp(createScriptedModel({ scripts: [] }).handle);
    const login = (workspace) => run({ ...job, token: "sk-unscoped", workspace });
    await expect(login(undefined)).rejects.toMatchObject({ next: expect.stringContaining("--workspace ID") });
    await expect(login("wrkspc_other")).rejects.toThrow(/wrkspc_other. not found/);
    expect(store.model()).toBeUndefined();
    await login(WORKSPACE);
    expect(store.model()).toMatchObject({ token: "sk-unscoped", workspace: WORKSPACE });
  });
});

it("checks stored providers again, and keeps a login that now fails", async () => {
  const { run, store } = await setUp(createScriptedModel({ scripts: [] }).handle);
  const login = (token) => ({ url: "https://gateway.test/v1", formats: ["chat"], token });
  store.storeProvider("good", login("made-up"));
  store.storeProvider("bad", login("revoked-key"));
  const answers = await run({ action: "recheck", providers: ["good", "bad", "none"] });
  expect(answers.map(({ provider, problem }) => [provider, problem?.cause])).toEqual([
    ["good", undefined],
    ["bad", expect.stringMatching(/^gateway.test rejected this credential \(401 .*\)$/)],
  ]);
  expect(store.providers().sort()).toEqual(["bad", "good"]);
});

describe("a GitHub login", () => {
  const job = { action: "login-github", repository: "acme/kit", token: "github_pat_made_up" };

  async function withGrant(grant) {
    const folder = mkdtempSync(join(tmpdir(), "github-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { handle, control: github } = createGithub({ folder });
    github.addRepository("acme/kit", { ".github/workflows/deploy.yml": "on: push" }, { isPrivate: true });
    github.addRepository("acme/site", {});
    if (grant) github.grant(job.token, { repositories: ["acme/kit"], ...grant });
    return { github, ...(await setUp(handle)) };
  }

  it("reports expiry, workflows and missing rights, and only reads", async () => {
    const { run, store, github } = await withGrant({
      rights: ["contents", "actions"],
      expires: "2027-01-31 09:00:00 +0100",
    });
    expect(await run(job)).toMatchObject({
      expiresAt: "2027-01-31T08:00:00.000Z",
      workflows: [{ path: ".github/workflows/deploy.yml" }],
      missingRights: ["Issues", "Pull requests"],
    });
    expect(store.github("ACME/Kit").token).toBe(job.token);
    expect(new Set(github.requests().map(({ method }) => method))).toEqual(new Set(["GET"]));
  });

  it.each([
    [undefined, /rejected this token/],
    [{ repositories: ["acme/site"] }, /cannot see acme\/kit/],
    [{ repositories: "all" }, /also reaches lab\/sample/],
    [{ repositories: ["acme/kit", "acme/site"] }, /can also push to acme\/site/],
    [{ rights: ["contents", "administration"] }, /rights to Administration/],
    [{ rights: ["contents", "secrets"] }, /rights to Secrets/],
    [{ scopes: "repo, gist" }, /whole account \(repo, gist\)/],
  ])("with %j is refused", async (grant, message) => {
    const { run, gate } = await withGrant(grant);
    await expect(run(job)).rejects.toThrow(message);
    expect(readdirSync(gate.folders.credentials)).toEqual([]);
  });

  it.each(["hourly", "secondary", "secondary, with no time"])(
    "is not stored if a rate limit (%s) hides its rights",
    async (kind) => {
      const { run, gate, github } = await withGrant({ rights: ["contents", "administration"] });
      github.setRateLimit({ from: "/keys", seconds: 600, kind });
      await expect(run(job)).rejects.toThrow(/rate limit.*Nothing was stored/);
      expect(readdirSync(gate.folders.credentials)).toEqual([]);
    },
  );
});

it("logs out of what is named and nothing else", async () => {
  const { gate, run, store } = await setUp(() => {});
  store.storeModel({ kind: "api-key", token: "a" });
  await run({ action: "login-proxy", token: "user:password" });
  for (const name of ["acme/kit", "acme/site"]) store.storeGithub(name, { token: "b", expiresAt: null });
  store.storeGit("git.test:8443/group/Kit", "c");
  const logout = (what) => run({ action: "logout", model: false, proxy: false, git: [], ...what });
  expect(await logout({ github: ["acme/kit", "acme/none"] })).toEqual({
    model: false,
    proxy: false,
    github: ["acme/kit"],
    git: [],
  });
  expect(await logout({ model: true, proxy: true, github: "all", git: "all" })).toEqual({
    model: true,
    proxy: true,
    github: ["acme/site"],
    git: ["git.test:8443/group/Kit"],
  });
  expect(readdirSync(gate.folders.credentials)).toEqual([]);
});
