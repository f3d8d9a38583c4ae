// Finds Podman's socket as the `podman` command would.

import { execFileSync } from "node:child_process";
import * as z from "zod";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { orElse } from "../../lib/or-else.ts";
import type { Endpoint } from "../endpoint.ts";

export const ROOTFUL_PODMAN_SOCKET = "/run/podman/podman.sock";
export const START_PODMAN =
  "Start Podman's socket with `systemctl enable --now podman.socket` (add --user for rootless Podman)";
export const PODMAN_VARIABLES = ["CONTAINER_CONNECTION", "CONTAINER_HOST", "CONTAINER_SSHKEY"];

const connectionsSchema = z.array(
  z.object({ Name: z.string(), URI: z.string(), Default: z.boolean(), IsMachine: z.boolean().default(false) }),
);

type Computer = {
  platform: NodeJS.Platform;
  uid: number | undefined;
  /** What `podman` prints for these arguments, or undefined if it fails or is not installed. */
  askPodman(...args: string[]): string | undefined;
};

function thisComputer(env: NodeJS.ProcessEnv): Computer {
  const askPodman = (...args: string[]) =>
    orElse(
      () => execFileSync("podman", args, { env, encoding: "utf8", stdio: "pipe", timeout: 10_000 }).trim(),
      undefined,
    );
  return { platform: process.platform, uid: process.getuid?.(), askPodman };
}

/** Podman keeps connections in several files, so it is asked. With no name, this is its default connection. */
function findConnection({ askPodman }: Computer, name?: string): string | undefined {
  const listed = connectionsSchema.safeParse(
    tryParseJson(askPodman("system", "connection", "list", "--format=json") ?? ""),
  );
  const found = listed.data?.find(({ Name, Default }) => (name ? Name === name : Default));
  if (!found?.IsMachine) return found?.URI;
  // Podman reaches its virtual machine by ssh, and forwards the machine's socket for other programs.
  const machine = found.Name.replace(/-root$/, "");
  const socket = askPodman("machine", "inspect", "--format={{.ConnectionInfo.PodmanSocket.Path}}", machine);
  return socket ? `unix://${socket}` : undefined;
}

/** The service that CONTAINER_CONNECTION or CONTAINER_HOST names, if either is set. */
export function namedPodman(env: NodeJS.ProcessEnv, computer = thisComputer(env)): Endpoint | undefined {
  const { CONTAINER_CONNECTION: name, CONTAINER_HOST: host } = env;
  if (!name && !host) return undefined;
  const address = name ? findConnection(computer, name) : host;
  const chosenBy = name ? "CONTAINER_CONNECTION" : "CONTAINER_HOST";
  const variables = Object.fromEntries(PODMAN_VARIABLES.map((each) => [each, env[each] ?? ""]));
  if (address) return { host: address.replace(/^unix:\/+/, "unix:///"), chosenBy, variables };
  throw new Failure(`The Podman connection "${name}" does not exist.`, {
    next: "List the connections with `podman system connection list`, and set CONTAINER_CONNECTION to one of them.",
  });
}

/** Where this user's Podman listens by default. Undefined where there is no way to tell. */
export function defaultPodmanHost(env: NodeJS.ProcessEnv, computer = thisComputer(env)): string | undefined {
  if (computer.platform !== "linux") return findConnection(computer);
  if (computer.uid === 0) return `unix://${ROOTFUL_PODMAN_SOCKET}`;
  return `unix://${env.XDG_RUNTIME_DIR || `/run/user/${computer.uid}`}/podman/podman.sock`;
}
