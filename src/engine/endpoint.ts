import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { Failure } from "../lib/failure.ts";
import { orElse } from "../lib/or-else.ts";
import { defaultPodmanHost, namedPodman, PODMAN_VARIABLES } from "./podman/endpoint.ts";

export type Endpoint = {
  /** As Docker writes it: `unix:///…`, `ssh://…`, `tcp://…`. */
  host: string;
  /** The setting that chose it, if the owner chose. */
  chosenBy?: string;
  /** What leads `docker` or `podman` to it, whichever engine is current by then. */
  variables?: Record<string, string>;
};

const DOCKER_SOCKET = "/var/run/docker.sock";
export const DOCKER_VARIABLES = ["HOST", "CONTEXT", "CONFIG", "CERT_PATH", "TLS", "TLS_VERIFY"].map(
  (name) => `DOCKER_${name}`,
);
const configSchema = z.object({ currentContext: z.string() });
const contextSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

const readJson = (path: string): unknown => orElse(() => JSON.parse(readFileSync(path, "utf8")), undefined);

/** Docker comes before Podman even if Podman's variables are set, since the owner's boxes may be there already. */
function defaultEndpoint(env: NodeJS.ProcessEnv): Endpoint {
  const docker = { host: `unix://${DOCKER_SOCKET}` };
  if (existsSync(DOCKER_SOCKET)) return docker;
  const named = namedPodman(env);
  if (named) return named;
  const podman = { host: defaultPodmanHost(env) ?? "" };
  return existsSync(localSocketPath(podman) ?? "") ? podman : docker;
}

/** The engine that `docker` would use (DOCKER_HOST, DOCKER_CONTEXT, the current context), else the one that `podman` would. */
export function ownerEndpoint(env: NodeJS.ProcessEnv): Endpoint {
  const variables = Object.fromEntries(DOCKER_VARIABLES.map((name) => [name, env[name] ?? ""]));
  if (env.DOCKER_HOST) return { host: env.DOCKER_HOST, chosenBy: "DOCKER_HOST", variables };
  const folder = env.DOCKER_CONFIG || join(homedir(), ".docker");
  const name = env.DOCKER_CONTEXT || configSchema.safeParse(readJson(join(folder, "config.json"))).data?.currentContext;
  if (!name || name === "default") return defaultEndpoint(env);

  const id = createHash("sha256").update(name).digest("hex");
  const context = contextSchema.safeParse(readJson(join(folder, "contexts", "meta", id, "meta.json")));
  if (!context.success) {
    throw new Failure(`The Docker context "${name}" does not exist.`, {
      next: "List the contexts with `docker context ls`, and pick one with `docker context use NAME`.",
    });
  }
  return {
    host: context.data.Endpoints.docker.Host,
    chosenBy: `the Docker context "${name}"`,
    variables: { ...variables, DOCKER_CONTEXT: name },
  };
}

/** Podman's variables do not count, since they say nothing about a Docker that is running. */
export function isDockerChosen({ chosenBy }: Endpoint): boolean {
  return chosenBy !== undefined && !PODMAN_VARIABLES.includes(chosenBy);
}

export function localSocketPath(endpoint: Endpoint): string | undefined {
  return endpoint.host.startsWith("unix://") ? endpoint.host.slice("unix://".length) : undefined;
}
