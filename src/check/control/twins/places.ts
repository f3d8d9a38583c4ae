// Where an attempt is made: as root in a twin's box, or in a box's container with one thing changed.

import type { Output } from "../../../box/command-output.ts";
import type { ContainerSpec, Mount } from "../../../box/container-spec.ts";
import { BOX_ENVIRONMENT } from "../../../box/environment.ts";
import { labelsOf, partName } from "../../../box/names.ts";
import { boxSpec } from "../../../box/spec.ts";
import { runExec } from "../../../engine/exec.ts";
import { runJob } from "../../../engine/job.ts";
import { Failure } from "../../../lib/failure.ts";
import { shortened } from "../../../lib/plain-text.ts";
import type { Attempt, Crossing, Ground } from "../crossing.ts";
import type { Twin } from "./twin.ts";

/** Runs bash, which exits 0 if it got through. `args` are its `$1` and on. */
export type Place = (script: string, ...args: string[]) => Promise<Attempt>;

type HostConfig = ContainerSpec["HostConfig"];
export type Change = (host: HostConfig) => Partial<HostConfig> & { env?: string[] };

/** A script's exit code for "this kernel cannot, wall or none". */
export const UNSUPPORTED = 77;
const WITHIN_S = 90;
const TIMED_OUT = 124;

// The last line shows that the script ran at all: a container that failed to start has stopped nothing.
const commandOf = (script: string, args: string[]) => [
  ...["sh", "-c", `timeout ${WITHIN_S} bash -c "$@" 2>&1; printf '\\nended %s' $?`, "sh"],
  ...[script, "attempt", ...args],
];

function attemptOf({ stdout, stderr }: Output): Attempt {
  const [, output = "", code] = /^(.*)\nended (\d+)$/s.exec(stdout) ?? [];
  if (code === undefined) throw new Failure(`it was cut short. ${shortened(`${stdout}${stderr}`.trim(), 200)}`);
  if (Number(code) === TIMED_OUT) throw new Failure(`it did not end within ${WITHIN_S} s`);
  const seen = shortened(output.trim().split("\n").at(-1) || (code === "0" ? "it worked" : `exit ${code}`), 200);
  return { crossed: code === "0", seen, unsupported: Number(code) === UNSUPPORTED ? seen : undefined };
}

export function inBoxOf({ site, installed }: Twin): Place {
  const box = partName(installed.name, "box");
  return async (script, ...args) => attemptOf(await runExec(site.engine, box, { command: commandOf(script, args) }));
}

/** The container that the box's walls call for, on the loose twin's volumes, with `change` made to it. */
export function changedSpec({ loose, outside }: Ground, change: Change): ContainerSpec {
  const { name } = loose.installed;
  const spec = boxSpec(loose.installed, { hasIpv6: outside.hasIpv6, env: BOX_ENVIRONMENT });
  const { env = [], ...changed } = change(spec.HostConfig);
  return {
    ...spec,
    name: partName(name, "broken"),
    Labels: labelsOf("broken", name),
    Hostname: undefined,
    Env: [...spec.Env, ...env],
    HostConfig: { ...spec.HostConfig, ...changed },
  };
}

export function inBoxWith(ground: Ground, change: Change): Place {
  return async (script, ...args) =>
    attemptOf(await runJob(ground.site.engine, { ...changedSpec(ground, change), Cmd: commandOf(script, args) }));
}

export const withMount =
  (mount: Mount): Change =>
  ({ Mounts }) => ({ Mounts: [...Mounts.filter(({ Target }) => Target !== mount.Target), mount] });

export const withWritable =
  (path: string): Change =>
  ({ Mounts }) => ({ Mounts: Mounts.map((mount) => (mount.Target === path ? { ...mount, ReadOnly: false } : mount)) });

/** The engine takes no setting for a network that is another's. */
export const onNetwork =
  (NetworkMode: string): Change =>
  () => ({ NetworkMode, Dns: [], DnsSearch: [], DnsOptions: [], ExtraHosts: [], Sysctls: {} });

/** A crossing that is one script, tried in the sound twin and in a container with `change` made to it. */
export function scripted(script: string, change: (ground: Ground) => Change): Crossing["prepare"] {
  return async (ground) => ({
    real: () => inBoxOf(ground.sound)(script),
    broken: () => inBoxWith(ground, change(ground))(script),
  });
}
