// What is asked of the engine. The lab shows that the engine then holds to it.
import { expect, test } from "vitest";
import { fingerprintSpec, hashShape, translateSpec } from "../engine/spec-json.ts";
import { sampleInstalled } from "../policy/sample-installed.ts";
import { helperSpec } from "./container-spec.ts";
import { boxSpecFor } from "./control/bring-up.ts";
import { doorSpec, gateSpec, relaySpec, wardenSpec } from "./helper-specs.ts";
import { LABELS } from "./names.ts";
import { boxSpec } from "./spec.ts";

const host = { hasIpv6: true, env: {}, socketPath: "/engine.sock", permitFolder: { path: "/permit", inode: "1" } };
const installed = sampleInstalled();
const parts = () => ({
  box: translateSpec(boxSpec(installed, host)),
  gate: translateSpec(gateSpec(installed)),
  door: translateSpec(doorSpec(installed, "id")),
  relay: translateSpec(relaySpec(installed, "id", "then")),
  warden: translateSpec(wardenSpec(installed, host)),
});
const each = (read) => Object.fromEntries(Object.entries(parts()).map(([part, spec]) => [part, read(spec.HostConfig)]));
const sources = (mounts) => mounts.map(({ Source }) => Source.replace(/^walledbox-(shop\.)?/, "")).join(" ");

test("the credentials, the engine's socket and the agent's files are in three containers", () => {
  expect(each(({ Mounts }) => sources(Mounts.filter((mount) => !mount.ReadOnly)))).toEqual({
    box: "workspace root home srv var tmp",
    gate: "log ledger box-gate door-gate warden-gate",
    door: "",
    relay: "door-gate",
    warden: "/engine.sock journal",
  });
  expect(each(({ Mounts }) => sources(Mounts.filter((mount) => mount.ReadOnly)))).toEqual({
    box: "programs setup managed log box-gate mirror snapshots",
    gate: "programs credentials setup",
    door: "programs setup door-gate",
    relay: "programs",
    warden: "programs /sys/fs/cgroup /permit setup log warden-gate snapshots",
  });
  const bound = each(({ Mounts }) => sources(Mounts.filter(({ Type }) => Type !== "volume")));
  expect(bound).toEqual({ box: "", gate: "", door: "", relay: "", warden: "/engine.sock /sys/fs/cgroup /permit" });
});

test("only the gate has a network, and only the warden comes back by itself", () => {
  expect(each(({ NetworkMode, RestartPolicy }) => `${NetworkMode} ${RestartPolicy.Name}`)).toEqual({
    box: "none no",
    gate: "bridge no",
    door: "container:id no",
    relay: "container:id no",
    warden: "none unless-stopped",
  });
});

test("every part has the labels by which the kill switch and `destroy` find it", () => {
  for (const [role, { Labels }] of Object.entries(parts()))
    expect(Labels).toMatchObject({ "walledbox.format": "1", "walledbox.box": "shop", "walledbox.role": role });
});

test("a helper has a read-only system, caps, a bounded log, and only the capability that it names", () => {
  const { box, ...helpers } = parts();
  const job = translateSpec(helperSpec({ role: "job", image: "image", command: [], mounts: [] }));
  for (const { HostConfig } of [...Object.values(helpers), job]) {
    expect(HostConfig).toMatchObject({ CapDrop: ["ALL"], ReadonlyRootfs: true, PidsLimit: 256, Memory: 1024 ** 3 });
    expect(HostConfig.SecurityOpt).toContain("no-new-privileges");
    expect(HostConfig.LogConfig.Config).toHaveProperty("max-size");
  }
  expect(each(({ CapAdd }) => CapAdd)).toMatchObject({
    gate: [],
    relay: [],
    door: ["NET_ADMIN"],
    warden: ["DAC_OVERRIDE"],
  });
  expect([helpers.gate.User, helpers.relay.User, job.name]).toEqual(["10001:10001", "10001:10001", "walledbox-job"]);
});

test("the box has its caps with no swap beyond them, and nothing of the owner's resolver", () => {
  expect(parts().box.HostConfig).toMatchObject({
    NanoCpus: 1.5e9,
    Memory: 1024 ** 3,
    MemorySwap: 1024 ** 3,
    PidsLimit: 200,
    CapDrop: ["ALL"],
    Dns: ["10.213.0.1"],
    DnsSearch: ["."],
    DnsOptions: ["ndots:1"],
    LogConfig: { Type: "none" },
  });
});

test("the box's filter denies by default, and names no call that makes a mount or a namespace", () => {
  const { SecurityOpt, CapAdd } = parts().box.HostConfig;
  const { defaultAction, syscalls } = JSON.parse(SecurityOpt[0].replace("seccomp=", ""));
  const free = syscalls.filter(({ action, args }) => action === "SCMP_ACT_ALLOW" && !args).flatMap((it) => it.names);
  const closed = "mount fsopen chroot pivot_root unshare setns clone clone3 socket keyctl bpf io_uring_setup";
  expect([defaultAction, closed.split(" ").filter((call) => free.includes(call))]).toEqual(["SCMP_ACT_ERRNO", []]);
  expect(free).toContain("execve");
  const argumentsOf = (call) => syscalls.filter(({ names }) => names.includes(call)).flatMap(({ args }) => args);
  expect(argumentsOf("socket").map(({ value }) => value)).toEqual([1, 2, 10, 16]);
  expect(argumentsOf("clone")).toEqual([{ index: 0, value: 0x7e020000, valueTwo: 0, op: "SCMP_CMP_MASKED_EQ" }]);
  expect(CapAdd.filter((name) => /ADMIN|RAW|MKNOD|^SYS_/.test(name))).toEqual([]);
});

test("a trusted box gets the network and the engine's socket, and keeps its caps", () => {
  const { HostConfig, Labels } = translateSpec(boxSpec(sampleInstalled({ profile: "trusted" }), host));
  expect(HostConfig).toMatchObject({ NetworkMode: "bridge", PidsLimit: 200 });
  expect([HostConfig.Dns, HostConfig.Mounts.at(-1).Source, Labels[LABELS.profile]]).toEqual([
    undefined,
    "/engine.sock",
    "trusted",
  ]);
});

test("the box is made again for a change of its shape, and not for one of its caps", () => {
  const shapeOf = (walls, fields) => boxSpecFor(sampleInstalled(walls, fields)).labels[LABELS.shape];
  expect(shapeOf({}, { caps: { cpus: 1, memoryBytes: 2 ** 31, processes: 99 } })).toBe(shapeOf());
  expect(shapeOf({ profile: "trusted" })).not.toBe(shapeOf());
  expect(shapeOf({}, { project: { env: { A: "b" } } })).not.toBe(shapeOf());
});

test("the gate is made again for the walls that it enforces, and for no others", () => {
  const isSame = (walls, fields) =>
    fingerprintSpec(gateSpec(sampleInstalled(walls, fields))) === fingerprintSpec(gateSpec(installed));
  expect(isSame({ storage: { budget: "1 GiB" } })).toBe(true);
  expect(isSame({ network: { mode: "allowlist" } })).toBe(false);
  expect(isSame({ model: { daily_cap_usd: 1 } })).toBe(false);
  expect(isSame({ repository: { delivery: "direct" } })).toBe(false);
  expect(isSame({}, { ownerNetworks: ["192.168.1.2/24"] })).toBe(false);
});

test("a published port is bound to loopback unless it names an address", () => {
  const walls = { ports: { publish: ["8080:80", "0.0.0.0:7777/udp"] } };
  expect(translateSpec(gateSpec(sampleInstalled(walls))).HostConfig.PortBindings).toEqual({
    "20000/tcp": [{ HostIp: "127.0.0.1", HostPort: "8080" }],
    "20001/udp": [{ HostIp: "0.0.0.0", HostPort: "7777" }],
  });
  expect(
    translateSpec(gateSpec(sampleInstalled(walls, { gateNetwork: "host" }))).HostConfig.PortBindings,
  ).toBeUndefined();
  expect(parts().gate.HostConfig.PortBindings).toBeUndefined();
});

test("the hashes on existing containers still match, so an upgrade does not make them again for nothing", () => {
  const shapes = [installed, sampleInstalled({ profile: "trusted" })].map((it) =>
    hashShape(boxSpec(it, host), it.project.env),
  );
  expect(shapes).toEqual(["86c6046d39d7", "b75ae7c0789e"]);
  expect(fingerprintSpec(doorSpec(installed, "id"))).toBe("dac49e01b60e");
});
