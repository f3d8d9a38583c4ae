// Podman describes a container's confinement in other terms than Docker. This puts it in Docker's.
import * as z from "zod";
import { SECCOMP_FILE, SECCOMP_OPTION } from "../../box/seccomp.ts";
import type { Api } from "../api.ts";

type Privileges = { CapAdd: string[]; CapDrop: string[]; SecurityOpt: string[]; MaskedPaths: string[] };

/** Podman lists capabilities as changes to a default that its owner can set, so `capabilities` is the whole set. */
function translatePrivileges(securityOptions: string[], capabilities: string[]): Privileges {
  return {
    CapDrop: ["ALL"],
    CapAdd: capabilities,
    SecurityOpt: securityOptions.map((option) =>
      option.startsWith("seccomp=") && option.endsWith(`/${SECCOMP_FILE}`) ? SECCOMP_OPTION : option,
    ),
    // It names no masked path, and says only when there is none.
    MaskedPaths: securityOptions.some((option) => option.startsWith("unmask=")) ? [] : ["/proc"],
  };
}

export async function readPrivileges(api: Api, id: string, securityOptions: string[]): Promise<Privileges> {
  const { body } = await api.call("GET", `/libpod/containers/${id}/json`);
  const { BoundingCaps } = z.object({ BoundingCaps: z.array(z.string()).nullable() }).parse(body);
  return translatePrivileges(securityOptions, BoundingCaps ?? []);
}
