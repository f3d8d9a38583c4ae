import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DOCKER_HUB, parseImageReference } from "./image-reference.ts";
import { findRegistryLogin } from "./registry-login.ts";

const HUB_KEY = `https://index.${DOCKER_HUB}/v1/`;
const DOCKER = ".docker/config.json";
const PODMAN = "run/containers/auth.json";

const entry = (user) => ({ auth: Buffer.from(`${user}:pass:word`).toString("base64") });
const auths = (...keys) => ({ auths: Object.fromEntries(keys.map((key, at) => [key, entry(`user${at}`)])) });
const helper = (line) => `#!/bin/sh\n${line}\n`;
/** Answers with the key that it was asked for as the secret. */
const echoing = (user) => helper(`printf '{"Username": "${user}", "Secret": "%s"}' "$(cat)"`);

async function find(image, files, variables = {}) {
  const home = mkdtempSync(join(tmpdir(), "logins-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === "string" ? content : JSON.stringify(content), { mode: 0o700 });
  }
  const paths = Object.entries({ XDG_RUNTIME_DIR: "run", ...variables }).map(([name, to]) => [name, join(home, to)]);
  const env = { HOME: home, PATH: `${home}:/usr/bin:/bin`, ...Object.fromEntries(paths) };
  return (await findRegistryLogin(parseImageReference(image), { env }))?.credentials;
}

test.each([
  ["debian", `${DOCKER_HUB}/library/debian:latest`],
  ["debian:13@sha256:ab", `${DOCKER_HUB}/library/debian@sha256:ab`],
  ["team/app:1.2", `${DOCKER_HUB}/team/app:1.2`],
  ["my.app:1", `${DOCKER_HUB}/library/my.app:1`],
  [`index.${DOCKER_HUB}/debian`, `${DOCKER_HUB}/library/debian:latest`],
  ["localhost/app", "localhost/app:latest"],
  ["a.test:5000/team/app", "a.test:5000/team/app:latest"],
])("%s is %s", (name, qualified) => expect(parseImageReference(name).qualified).toBe(qualified));

test.each([
  ["a.test/app", ["b.test", "a.test"], "user1"],
  ["a.test/app", ["https://a.test/v1/"], "user0"],
  ["team/app", [HUB_KEY], "user0"],
  ["debian", [DOCKER_HUB], "user0"],
  ["a.test/team/app", ["a.test", "a.test/team", "a.test/team/app/more"], "user1"],
  ["a.test/teammate/app", ["a.test/team"], undefined],
  ["a.test:5000/app", ["a.test"], undefined],
  ["a.test/app", ["a.test:5000", "test", "", HUB_KEY], undefined],
  ["a.test.b.test/app", ["a.test"], undefined],
  ["b.test/a.test/app", ["a.test"], undefined],
  [`${DOCKER_HUB}.b.test/app`, [HUB_KEY, DOCKER_HUB], undefined],
])("%s, with logins for %j, gets %s", async (image, keys, username) => {
  expect((await find(image, { [DOCKER]: auths(...keys) }))?.username).toBe(username);
});

test.each([
  [PODMAN, {}],
  [".config/containers/auth.json", {}],
  ["own.json", { REGISTRY_AUTH_FILE: "own.json" }],
  ["own/config.json", { DOCKER_CONFIG: "own" }],
])("a login in %s is found with %j", async (path, variables) => {
  const files = { [DOCKER]: auths("b.test"), [path]: auths("a.test") };
  const expected = { serveraddress: "a.test", username: "user0", password: "pass:word" };
  expect(await find("a.test/app", files, variables)).toEqual(expected);
});

test("an identity token is sent in place of the password", async () => {
  const file = { auths: { "a.test": { ...entry("nobody"), identitytoken: "token" } } };
  expect(await find("a.test/app", { [DOCKER]: file })).toEqual({ serveraddress: "a.test", identitytoken: "token" });
});

test("a registry's own helper comes before the store, which is asked for Docker Hub by Docker's key", async () => {
  const files = {
    [DOCKER]: { credsStore: "store", credHelpers: { "a.test": "own" }, ...auths("a.test") },
    "docker-credential-store": echoing("stored"),
    "docker-credential-own": echoing("<token>"),
  };
  expect(await find("a.test/app", files)).toEqual({ serveraddress: "a.test", identitytoken: "a.test" });
  expect(await find("debian", files)).toEqual({ serveraddress: HUB_KEY, username: "stored", password: HUB_KEY });
});

test("a store that has no login leaves the search to go on", async () => {
  const files = {
    [DOCKER]: { credsStore: "store", auths: { "a.test": {} } },
    "docker-credential-store": helper("echo credentials not found in native keychain; exit 1"),
    [PODMAN]: auths("a.test"),
  };
  expect((await find("a.test/app", files)).username).toBe("user0");
});

test.each([
  [{ credsStore: "gone" }, "", "docker-credential-gone is not installed"],
  [{ credsStore: "store" }, "echo hunter2; exit 1", "docker-credential-store failed"],
  [{ credsStore: "store" }, "echo hunter2", "gave no login"],
  [{ credsStore: "../store" }, "", "not a valid file"],
  ['{"auths": hunter2', "", "not a valid file"],
])("%j with the helper %j fails, and shows no secret", async (file, line, message) => {
  const error = await find("a.test/app", { [DOCKER]: file, "docker-credential-store": helper(line) }).catch((e) => e);
  expect(error).toMatchObject({ message: expect.stringContaining(message), next: expect.any(String) });
  expect(`${error.message}${error.output}`).not.toContain("hunter2");
});
