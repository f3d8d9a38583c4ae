// Where Podman reads a container's spec differently from Docker.
import * as z from "zod";
import type { ContainerSpec } from "../../walls/container-spec.ts";
import { PATHS } from "../../walls/paths.ts";
import { SECCOMP_FILE, SECCOMP_OPTION } from "../../walls/seccomp.ts";
import type { Engine } from "../client.ts";

/** `setupFolder` is where the box's set-up volume is on the engine's machine. */
export function translateSpec(spec: ContainerSpec, setupFolder: string | undefined): ContainerSpec {
  const { SecurityOpt, PidsLimit, Tmpfs } = spec.HostConfig;
  return {
    ...spec,
    HostConfig: {
      ...spec.HostConfig,
      // Podman takes the filter only as a file.
      SecurityOpt: SecurityOpt.map((option) =>
        option === SECCOMP_OPTION ? `seccomp=${setupFolder}/${SECCOMP_FILE}` : option,
      ),
      // On Fedora and RHEL, Podman would put the host's subscription keys there.
      Tmpfs: { ...Tmpfs, "/run/secrets": "size=1m,mode=755,notmpcopyup" },
      // To Podman, 0 means its default cap.
      PidsLimit: PidsLimit === 0 ? -1 : PidsLimit,
    },
  };
}

export async function adaptForPodman(engine: Engine, spec: ContainerSpec): Promise<ContainerSpec> {
  const setup = spec.HostConfig.Mounts.find(({ Target }) => Target === PATHS.setup);
  const volume = setup && (await engine.call("GET", `/volumes/${setup.Source}`)).body;
  return translateSpec(spec, z.object({ Mountpoint: z.string() }).optional().parse(volume)?.Mountpoint);
}
