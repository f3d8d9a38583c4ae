export const DOCKER_HUB = "docker.io";
const HUB_ALIASES = [DOCKER_HUB, `index.${DOCKER_HUB}`, `registry-1.${DOCKER_HUB}`];

export type ImageReference = {
  /** A host, with its port if it has one. */
  registry: string;
  /** The registry and the path in it. */
  repository: string;
  /** Means the same on every engine: Podman may look for a short name in other registries. */
  qualified: string;
};

export function normaliseRegistry(host: string): string {
  return HUB_ALIASES.includes(host.toLowerCase()) ? DOCKER_HUB : host.toLowerCase();
}

/** Reads an image's name as `docker pull` does. */
export function parseImageReference(text: string): ImageReference {
  const [named = "", digest] = text.split("@");
  const [, name = "", tag] = /^(.*?)(?::([^:/]*))?$/.exec(named) ?? [];
  const [first = "", ...rest] = name.split("/");
  const hasHost = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const registry = hasHost ? normaliseRegistry(first) : DOCKER_HUB;
  const path = hasHost ? rest : [first, ...rest];
  const namespace = registry === DOCKER_HUB && path.length === 1 ? ["library"] : [];
  const repository = [registry, ...namespace, ...path].join("/");
  // With no tag, the engine would pull every one.
  return { registry, repository, qualified: digest ? `${repository}@${digest}` : `${repository}:${tag ?? "latest"}` };
}
