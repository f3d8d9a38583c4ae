// The engine pulls from a real registry, which also answers to Docker Hub's names.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { fetchImage } from "../../src/box/control/fetch-image.ts";
import { PINNED_DEBIAN, pullBase } from "../../src/box/control/image-steps.ts";
import { runGraph } from "../../src/box/step-graph.ts";
import { DOCKER_HUB } from "../../src/engine/image-reference.ts";
import { REGISTRY_HOST } from "../addresses.ts";
import { REGISTRY_ACCOUNT } from "../hosts/registry/tokens.ts";
import { engine } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { startRegistry } from "../support/registry.ts";
import { docker, succeeds } from "../support/run.ts";

const site = { engine, facts: await engine.facts() };
const OWN = site.facts.architecture;
const OTHER = OWN === "amd64" ? "arm64" : "amd64";
const { user, password, identityToken } = REGISTRY_ACCOUNT;
const ACCOUNT = `${user}:${password}`;

const loginTo = (key, secret = ACCOUNT) => ({ auths: { [key]: { auth: Buffer.from(secret).toString("base64") } } });
const secretsSent = async () => [...new Set(await hosts.registry.secrets())];

/** Variables under which these are the owner's only logins. */
function ownerWith(config = {}) {
  const folder = scratchFolder();
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  return { DOCKER_CONFIG: folder, REGISTRY_AUTH_FILE: join(folder, "auth.json") };
}

async function publish(kind, spec = { architectures: [OTHER, OWN] }, prefix = `${REGISTRY_HOST}/`) {
  const repository = `${kind}/${randomBytes(4).toString("hex")}`;
  const digest = await hosts.registry.addImage(repository, spec);
  const name = `${prefix}${repository}`;
  onTestFinished(() => engine.images.remove(name));
  return { name, repository, digest };
}

const inStep = (run) => runGraph([{ id: "pull", title: "Pull", needs: [], run }], { onEvent() {} });
const fetch = (name, env = ownerWith()) => inStep((context) => fetchImage(site, name, context, env));
const runs = (image) =>
  succeeds(docker(["run", "--rm", "--pull=never", "--network=none", image, "sh", "-c", "echo ran"]));

beforeAll(async () => {
  for (const [name, value] of Object.entries(ownerWith())) vi.stubEnv(name, value);
  await startRegistry();
});
beforeEach(() => hosts.registry.reset());
afterAll(() => vi.unstubAllEnvs());

test("the base is pulled by its digest, for the engine's platform, and gets walledbox's own name", async () => {
  const pinned = `debian@${await hosts.registry.addImage("library/debian", { architectures: [OTHER, OWN] })}`;
  const name = "walledbox-base:pulled-in-the-lab";
  onTestFinished(async () => {
    for (const image of [name, pinned]) await engine.images.remove(image);
  });
  await inStep((context) => pullBase(site, context, pinned, name));
  expect(await runs(name)).toBe("ran");
});

test("another image that is served under the pinned digest is refused", async () => {
  await hosts.registry.addImage("library/debian", { architectures: [OWN], servedAs: PINNED_DEBIAN.split("@")[1] });
  const name = "walledbox-base:tampered-in-the-lab";
  await expect(inStep((context) => pullBase(site, context, PINNED_DEBIAN, name))).rejects.toThrow(
    /verification failed|unexpected commit digest|does not match/,
  );
  expect([await engine.images.has(name), await engine.images.has(PINNED_DEBIAN)]).toEqual([false, false]);
});

test("start builds on a private image with what `docker login` stored, and names that command until then", async () => {
  const { name } = await publish("private");
  const [box, env] = [boxNamed(), ownerWith()];
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(join(box.folder, "box.toml"), `project.image = "${name}"`);
  onTestFinished(box.destroy);
  expect(await box.cli(["start"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`run \`docker login ${REGISTRY_HOST}\` if it is private`),
  });

  await succeeds(docker(["login", "--username", user, "--password-stdin", REGISTRY_HOST], { env, input: password }));
  // Only the build's own script, run in the image, says this.
  expect((await box.cli(["start"], { env })).stderr).toContain("This image is not based on Debian or Ubuntu.");
});

test.each([
  ["Docker Hub's key", "", loginTo(`https://index.${DOCKER_HUB}/v1/`), ACCOUNT],
  ["an identity token", undefined, { auths: { [REGISTRY_HOST]: { identitytoken: identityToken } } }, identityToken],
])("a private image is pulled with %s", async (_how, prefix, config, secret) => {
  const { name } = await publish("private", undefined, prefix);
  await fetch(name, ownerWith(config));
  expect([await runs(name), await secretsSent()]).toEqual(["ran", [secret]]);
});

test("a login goes to no other registry", async () => {
  const env = ownerWith(loginTo(REGISTRY_HOST));
  for (const prefix of ["", `other.${REGISTRY_HOST}/`]) {
    const { name } = await publish("private", undefined, prefix);
    await expect(fetch(name, env)).rejects.toMatchObject({ next: expect.stringContaining("if it is private") });
  }
  expect(await secretsSent()).toEqual([]);
});

test("an expired login is named, and keeps no public image away", async () => {
  const env = ownerWith(loginTo(REGISTRY_HOST, "lab:expired"));
  await fetch((await publish("public")).name, env);
  expect(await secretsSent()).toEqual([]);
  await expect(fetch((await publish("private")).name, env)).rejects.toMatchObject({
    message: expect.stringContaining(`with the login in ${env.DOCKER_CONFIG}/config.json`),
    output: expect.not.stringContaining("attempt 1"),
  });
});

test.each([true, false])("an image for another platform is refused, and not kept (index: %s)", async (isIndex) => {
  const { name, repository } = await publish("public", { architectures: [OTHER], isIndex });
  await expect(fetch(name)).rejects.toThrow(`and this engine runs linux/${OWN}.`);
  await hosts.registry.addImage(repository, { architectures: [OWN] });
  await fetch(name);
  expect(await runs(name)).toBe("ran");
});

test("a registry that cannot be reached is named", async () => {
  await expect(fetch("missing.test/app")).rejects.toMatchObject({
    next: expect.stringContaining("reaches missing.test"),
  });
});
