import { expect, test } from "vitest";
import { defaultPodmanHost, namedPodman } from "./endpoint.ts";

const CONNECTIONS = [
  { Name: "far", URI: "ssh://me@far.test/run/podman/podman.sock", Default: false },
  { Name: "dev-root", URI: "ssh://root@127.0.0.1:50000/run/podman/podman.sock", Default: true, IsMachine: true },
];
const askPodman = (...args) => (args[0] === "system" ? JSON.stringify(CONNECTIONS) : `/tmp/${args.at(-1)}-api.sock`);
const computer = (platform, uid) => ({ platform, uid, askPodman });

test.each([
  ["linux", 0, { XDG_RUNTIME_DIR: "/run/user/0" }, "unix:///run/podman/podman.sock"],
  ["linux", 1000, { XDG_RUNTIME_DIR: "/run/mine" }, "unix:///run/mine/podman/podman.sock"],
  ["linux", 1000, {}, "unix:///run/user/1000/podman/podman.sock"],
  ["darwin", 501, {}, "unix:///tmp/dev-api.sock"],
])("on %s, user %i with %o has Podman at %s", (platform, uid, env, expected) => {
  expect(defaultPodmanHost(env, computer(platform, uid))).toBe(expected);
});

test("a named connection comes before CONTAINER_HOST, and one that does not exist is refused", () => {
  const host = (env) => namedPodman(env, computer("linux", 0))?.host;
  expect(host({})).toBeUndefined();
  expect(host({ CONTAINER_HOST: "unix:/a.sock" })).toBe("unix:///a.sock");
  expect(host({ CONTAINER_HOST: "unix:///a.sock", CONTAINER_CONNECTION: "far" })).toBe(CONNECTIONS[0].URI);
  expect(() => host({ CONTAINER_CONNECTION: "gone" })).toThrow('connection "gone" does not exist');
});
