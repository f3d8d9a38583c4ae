import { expect, test } from "vitest";
import { gateSpec } from "../../../box/helper-specs.ts";
import { boxSpec } from "../../../box/spec.ts";
import { describeConfinement } from "../../../engine/confinement.ts";
import { translateSpec } from "../../../engine/spec-json.ts";
import { sampleInstalled } from "../../../policy/sample-installed.ts";
import { wallsSchema } from "../../../policy/schema.ts";
import { findDrift } from "./drift.ts";
import { networkFindings } from "./probe.ts";

const installed = sampleInstalled({}, { caps: { cpus: 1, memoryBytes: 1024 ** 3, processes: 200 } });

/** What the engine says of a container made from `spec`. */
function made({ User, Env, HostConfig }) {
  const unset = { Privileged: false, Devices: [], DeviceRequests: [], DeviceCgroupRules: [], PidMode: "" };
  return structuredClone({
    State: { Running: true },
    Config: { User, Env },
    Mounts: HostConfig.Mounts.map(({ Type, Source, Target, ReadOnly }) => ({
      Type,
      Name: Source,
      Destination: Target,
      RW: !ReadOnly,
    })),
    NetworkSettings: { Networks: [HostConfig.NetworkMode] },
    HostConfig: { ...unset, MaskedPaths: ["/proc/kcore"], ...HostConfig },
    foreignVolumes: [],
  });
}

function soundParts() {
  const permit = { Type: "bind", Source: "/permit", Target: "/walledbox/permit", ReadOnly: true };
  return {
    box: made(translateSpec(boxSpec(installed, { hasIpv6: true, env: {} }))),
    gate: made(translateSpec(gateSpec(installed))),
    warden: made({
      HostConfig: { ...translateSpec(gateSpec(installed)).HostConfig, NetworkMode: "none", Mounts: [permit] },
    }),
  };
}

const describe = (part) => part && describeConfinement(part, part.foreignVolumes);
const drift = ({ box, gate, warden }, ...rest) =>
  findDrift({ box: describe(box), gate: describe(gate), warden: describe(warden) }, ...rest);
const problemsOf = (findings) => findings.flatMap(({ wall, problems = [] }) => problems.map((it) => `${wall}: ${it}`));
const set = (part, fields) => (parts) => Object.assign(parts[part].HostConfig, fields);
const mount = (part, fields) => (parts) => parts[part].Mounts.push({ Type: "volume", Destination: "/x", ...fields });
const unlock = (part, path) => (parts) =>
  Object.assign(
    parts[part].Mounts.find(({ Destination }) => Destination === path),
    { RW: true },
  );

test("containers made from the walls show no drift", () => {
  expect(problemsOf(drift(soundParts(), installed, true))).toEqual([]);
});

test.each([
  ["no-host-files: /home is mounted at /x", mount("box", { Type: "bind", Source: "/home" })],
  ["no-host-files: walledbox-credentials is mounted at /x", mount("box", { Name: "walledbox-credentials" })],
  ["no-host-files: the volume v is not kept by the engine", ({ box }) => box.foreignVolumes.push("v")],
  ["web-only: it is on the network host", set("box", { NetworkMode: "host" })],
  ["web-only: it is on the network lan", ({ box }) => box.NetworkSettings.Networks.push("lan")],
  ["not-privileged: it is privileged", set("box", { Privileged: true })],
  ["not-privileged: it has NET_RAW", set("box", { CapAdd: ["CAP_KILL", "cap_net_raw"] })],
  ["not-privileged: it keeps the engine's default capabilities", set("box", { CapDrop: [] })],
  ["not-privileged: its seccomp setting is not walledbox's", set("box", { SecurityOpt: [] })],
  ["not-privileged: it has apparmor=unconfined", ({ box }) => box.HostConfig.SecurityOpt.push("apparmor=unconfined")],
  ["not-privileged: it is given a device", set("box", { Devices: [{}] })],
  ["not-privileged: the kernel's files in /proc are not masked", set("box", { MaskedPaths: [] })],
  ["not-privileged: it shares a process namespace", set("box", { PidMode: "host" })],
  ["bounded: the CPU cap is 2, not 1", set("box", { NanoCpus: 2e9 })],
  ["bounded: the memory and swap cap is none, not 1073741824", set("box", { MemorySwap: -1 })],
  ["bounded: the process cap is none, not 200", set("box", { PidsLimit: null })],
  ["recoverable: /walledbox/mirror is not mounted read-only", unlock("box", "/walledbox/mirror")],
  [
    "stoppable: the engine restarts it even when the kill switch is on",
    set("box", { RestartPolicy: { Name: "always" } }),
  ],
  ["stoppable: the run permit is not mounted read-only", unlock("warden", "/walledbox/permit")],
  ["stoppable: it holds the credentials", mount("warden", { Name: "walledbox-credentials" })],
  ["no-lockout: /walledbox is not mounted read-only", unlock("box", "/walledbox")],
  ["no-lockout: the warden is not running", (parts) => Object.assign(parts, { warden: undefined })],
  ["no-credentials: KEY holds a token", ({ box }) => box.Config.Env.push("KEY=sk-ant-api03-made-up")],
  ["no-credentials: it runs as user root", ({ gate }) => Object.assign(gate.Config, { User: "" })],
  ["no-credentials: /e.sock is mounted at /x", mount("gate", { Type: "bind", Source: "/e.sock" })],
])("%s", (problem, change) => {
  const parts = soundParts();
  change(parts);
  expect(problemsOf(drift(parts, installed, true))).toEqual([problem]);
});

test("a swap cap is not asked of an engine that has none", () => {
  const parts = soundParts();
  parts.box.HostConfig.MemorySwap = -1;
  expect(problemsOf(drift(parts, installed, false))).toEqual([]);
});

const answering = (gateAnswer) => ({ links: "[]", rejectingRules: 1, gateAnswer });
const verdict = (allowed) => JSON.stringify({ allowed, reason: "", change: "", rule: "" });

test("an answer counts only while the gate runs, with the installed walls", () => {
  const { gate } = soundParts();
  const problems = (answer, live, walls = installed) =>
    problemsOf(networkFindings(answering(answer), describe(live), walls));
  expect(problems(verdict(false), gate)).toEqual([]);
  expect(problems(verdict(true), gate)).toEqual(["web-only: the gate would let the box reach 127.0.0.1:80"]);
  expect(problems(verdict(false), undefined)).toEqual(["web-only: the gate is not running"]);
  const tighter = { ...installed, walls: wallsSchema.parse({ network: { mode: "allowlist" } }) };
  expect(problems(verdict(false), gate, tighter)).toEqual(["web-only: the gate was started with other walls"]);
});

test("a box that keeps its gate busy has not drifted", () => {
  expect(networkFindings(answering(""), describe(soundParts().gate), installed).at(-1)).toHaveProperty("reason");
});
