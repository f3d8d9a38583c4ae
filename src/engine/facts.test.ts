import { expect, test } from "vitest";
import { limitsSchema } from "../policy/limits.ts";
import { parseFacts } from "./facts.ts";
import { findMemoryShortage } from "./platform.ts";

const GIB = 1024 ** 3;
const DOCKER = { name: "Docker", version: "28.5.2", endpoint: { host: "unix:///var/run/docker.sock" } };
const PODMAN = { name: "Podman", version: "5.4.2", endpoint: { host: "unix:///run/podman/podman.sock" } };
const INFO = {
  ...{ ID: "id", Name: "desk", NCPU: 4, MemTotal: 16 * GIB, OSType: "linux", Architecture: "x86_64" },
  ...{ DockerRootDir: "/var/lib/docker", CgroupVersion: "2", MemoryLimit: true, CpuCfsQuota: true, PidsLimit: true },
  SecurityOptions: ["name=apparmor", "name=seccomp,profile=builtin"],
};
const ROOTLESS = ["name=seccomp,profile=default", "name=rootless"];
const facts = (changes = {}, engine = DOCKER) => parseFacts(engine, { ...INFO, ...changes }, true);

test.each([
  ["x86_64", "amd64"],
  ["amd64", "amd64"],
  ["aarch64", "arm64"],
  ["arm64", "arm64"],
])("an engine on %s is %s", (Architecture, expected) => {
  expect(facts({ Architecture }).architecture).toBe(expected);
});

test("Podman keeps its id from one request to the next, and rootless Podman has another", () => {
  const id = (changes) => facts(changes, PODMAN).id;
  expect(id({ ID: "one" })).toBe(id({ ID: "two" }));
  expect(id({ DockerRootDir: "/home/me/.local/share/containers/storage" })).not.toBe(id({}));
});

test.each([
  ["rootless Podman on cgroup v1, which claims them all", PODMAN, { SecurityOptions: ROOTLESS, CgroupVersion: "1" }, 3],
  ["rootless Podman on cgroup v2", PODMAN, { SecurityOptions: ROOTLESS, CpuCfsQuota: false }, 0],
  ["rootless Docker without the CPU controller", DOCKER, { SecurityOptions: ROOTLESS, CpuCfsQuota: false }, 1],
  ["Docker as root on cgroup v1", DOCKER, { CgroupVersion: "1" }, 0],
])("the caps that are known to be missing from %s", (_name, engine, changes, count) => {
  expect(facts(changes, engine).missingWalls).toHaveLength(count);
});

test("Docker's snap is refused where AppArmor confines it", () => {
  const DockerRootDir = "/var/snap/docker/common/var-lib-docker";
  expect(facts({ DockerRootDir }).platform.refusal).toMatchObject({
    cause: expect.stringContaining("no-new-privileges"),
    next: expect.stringContaining("snap remove docker"),
  });
  expect(facts({ DockerRootDir, SecurityOptions: ["name=seccomp"] }).platform.refusal).toBeUndefined();
  expect(facts().platform.refusal).toBeUndefined();
});

test.each([
  ["4.9.3", true],
  ["5.0.3", true],
  ["5.1.0", false],
  ["5.10.1", false],
  ["10.0.0", false],
])("Podman %s is refused: %s", (version, isRefused) => {
  expect(facts({}, { ...PODMAN, version }).platform.refusal !== undefined).toBe(isRefused);
});

test.each([
  [{ Name: "colima" }, "colima start --memory"],
  [{ OperatingSystem: "Docker Desktop" }, "Settings > Resources"],
  [{ OperatingSystem: "Docker Desktop", KernelVersion: "6.6.87.2-microsoft-standard-WSL2" }, ".wslconfig"],
  [{}, "more memory"],
])("a 2 GiB machine like %o gets a warning with its own remedy", (changes, remedy) => {
  expect(findMemoryShortage(facts({ ...changes, MemTotal: 1.92 * GIB }), limitsSchema.parse({}))).toEqual({
    cause: expect.stringContaining("a box gets 512 MiB"),
    next: expect.stringContaining(remedy),
  });
});

test("there is no warning on a 4 GiB machine, or about a cap that the owner chose", () => {
  expect(findMemoryShortage(facts({ MemTotal: 3.8 * GIB }), limitsSchema.parse({}))).toBeUndefined();
  expect(findMemoryShortage(facts({ MemTotal: 2 * GIB }), limitsSchema.parse({ memory: "1 GiB" }))).toBeUndefined();
});
