// Compares a box's containers, as the engine has them, with those that its installed walls call for.
// Only what bears on a wall is compared: the box's container outlives the walledbox that made it.

import type { ContainerSpec } from "../../../box/container-spec.ts";
import { BOX_ENVIRONMENT } from "../../../box/environment.ts";
import { gateSpec } from "../../../box/helper-specs.ts";
import { PATHS } from "../../../box/paths.ts";
import { boxSpec } from "../../../box/spec.ts";
import type { Confinement } from "../../../engine/confinement.ts";
import type { Installed } from "../../../policy/installed.ts";
import type { Subject } from "../../result.ts";

export type Parts = Record<"box" | "gate" | "warden", Confinement | undefined>;
/** A comparison's differences, or why it cannot be made. */
export type Finding = Subject & ({ problems: string[] } | { reason: string });

const TOKEN = /sk-ant-[a-z]+\d*-|github_pat_|\bgh[opsur]_[A-Za-z0-9]{20}/;
const BACKUPS: string[] = [PATHS.mirror, PATHS.snapshots];

const when = (isSo: boolean, problem: string) => (isSo ? [problem] : []);
const capabilities = (names: string[]) => names.map((name) => name.toUpperCase().replace(/^CAP_/, ""));

function strayMounts(live: Confinement, { HostConfig }: ContainerSpec): string[] {
  const isCalledFor = ({ Type, Name, Destination }: Confinement["Mounts"][number]) =>
    Type === "tmpfs" ||
    HostConfig.Mounts.some((mount) => mount.Type === Type && mount.Source === Name && mount.Target === Destination);
  return [
    ...live.Mounts.filter((mount) => !isCalledFor(mount)).map(
      ({ Name, Source, Destination }) => `${Name || Source} is mounted at ${Destination}`,
    ),
    ...live.foreignVolumes.map((volume) => `the volume ${volume} is not kept by the engine`),
  ];
}

function writableMounts(live: Confinement, { HostConfig }: ContainerSpec, isChosen: (path: string) => boolean) {
  return HostConfig.Mounts.filter(({ ReadOnly, Target }) => ReadOnly && isChosen(Target)).flatMap(({ Target }) => {
    const mount = live.Mounts.find(({ Destination }) => Destination === Target);
    return when(mount?.RW ?? true, `${Target} is not mounted read-only`);
  });
}

function networks({ HostConfig, NetworkSettings }: Confinement): string[] {
  const joined = new Set([HostConfig.NetworkMode, ...NetworkSettings.Networks]);
  return [...joined].filter((name) => name !== "none").map((name) => `it is on the network ${name}`);
}

function privileges({ HostConfig: live }: Confinement, { HostConfig: wanted }: ContainerSpec): string[] {
  const shared = Object.entries({ process: live.PidMode, IPC: live.IpcMode, UTS: live.UTSMode, user: live.UsernsMode });
  const optionName = (option: string) => option.split(/[=:]/, 1)[0];
  return [
    ...when(live.Privileged, "it is privileged"),
    ...when(!capabilities(live.CapDrop).includes("ALL"), "it keeps the engine's default capabilities"),
    ...capabilities(live.CapAdd).flatMap((name) => when(!wanted.CapAdd.includes(name), `it has ${name}`)),
    ...wanted.SecurityOpt.flatMap((option) =>
      when(!live.SecurityOpt.includes(option), `its ${optionName(option)} setting is not walledbox's`),
    ),
    ...live.SecurityOpt.flatMap((option) => when(/[=:]unconfined$/.test(option), `it has ${option}`)),
    ...when([...live.Devices, ...live.DeviceRequests, ...live.DeviceCgroupRules].length > 0, "it is given a device"),
    ...when(live.MaskedPaths.length === 0, "the kernel's files in /proc are not masked"),
    ...shared.flatMap(([kind, mode]) => when(/^(host|container:)/.test(mode), `it shares a ${kind} namespace`)),
  ];
}

function caps({ HostConfig: live }: Confinement, { HostConfig: wanted }: ContainerSpec): string[] {
  const names = { NanoCpus: "CPU", Memory: "memory", MemorySwap: "memory and swap", PidsLimit: "process" } as const;
  return (Object.keys(names) as (keyof typeof names)[]).flatMap((cap) => {
    const scale = cap === "NanoCpus" ? 1e9 : 1;
    const [is, shouldBe] = [live[cap], wanted[cap]].map((value) => (value && value > 0 ? value / scale : "none"));
    return when(is !== shouldBe, `the ${names[cap]} cap is ${is}, not ${shouldBe}`);
  });
}

function restarts({ HostConfig }: Confinement): string[] {
  return when(!["", "no"].includes(HostConfig.RestartPolicy.Name), "the engine restarts it, permit or none");
}

function gateProblems(live: Confinement, spec: ContainerSpec): string[] {
  return [
    ...strayMounts(live, spec),
    ...writableMounts(live, spec, () => true),
    ...privileges(live, spec),
    ...restarts(live),
    ...when(live.Config.User !== spec.User, `it runs as user ${live.Config.User || "root"}`),
    ...when(!live.HostConfig.ReadonlyRootfs, "its system is writable"),
  ];
}

function wardenProblems(live: Confinement, installed: Installed): string[] {
  const permit = live.Mounts.find(({ Destination }) => Destination === PATHS.permit);
  return [
    ...networks(live),
    ...when(permit?.RW ?? true, "the run permit is not mounted read-only"),
    ...when(
      live.Mounts.some(({ Name }) => Name === installed.credentialsVolume),
      "it holds the credentials",
    ),
  ];
}

export function driftOf({ box, gate, warden }: Parts, installed: Installed, hasSwapCap: boolean): Finding[] {
  const spec = boxSpec(installed, { hasIpv6: false, env: BOX_ENVIRONMENT });
  // An engine with no swap accounting drops that cap alone, and `start` accepts it.
  const hasDroppedSwapCap = !hasSwapCap && (box?.HostConfig.MemorySwap ?? 0) <= 0;
  const capped = hasDroppedSwapCap ? { ...spec, HostConfig: { ...spec.HostConfig, MemorySwap: -1 } } : spec;
  const compare = (wall: Subject["wall"], name: string, live: Parts["box"], find: (live: Confinement) => string[]) =>
    live ? { wall, name, problems: find(live) } : { wall, name, reason: "that container is not running" };
  // The helpers are made to match, and the box is given its caps, each time that they start.
  const running = (live: Parts["box"]) => (live?.State.Running ? live : undefined);
  return [
    compare("no-host-files", "the box has only its own volumes", box, (live) => strayMounts(live, spec)),
    compare("web-only", "the box is on no network", box, networks),
    compare("not-privileged", "the box has no added privilege", box, (live) => privileges(live, spec)),
    compare("bounded", "the box has its caps", running(box), (live) => caps(live, capped)),
    compare("recoverable", "the box's backups are read-only", box, (live) =>
      writableMounts(live, spec, (path) => BACKUPS.includes(path)),
    ),
    compare("stoppable", "the box does not restart by itself", box, restarts),
    compare("stoppable", "the warden has no network, and obeys the permit", running(warden), (live) =>
      wardenProblems(live, installed),
    ),
    compare("no-lockout", "walledbox's files in the box are read-only", box, (live) =>
      writableMounts(live, spec, (path) => !BACKUPS.includes(path)),
    ),
    compare("no-lockout", "the warden runs while the box does", box, (live) =>
      when(live.State.Running && !warden?.State.Running, "the warden is not running"),
    ),
    // The variable's name only, since its value would be the token.
    compare("no-credentials", "the box was given no token", box, ({ Config }) =>
      Config.Env.flatMap((variable) => when(TOKEN.test(variable), `${variable.split("=", 1)[0]} holds a token`)),
    ),
    compare("no-credentials", "the gate is confined", running(gate), (live) => gateProblems(live, gateSpec(installed))),
  ];
}
