// The walls of the twins. Neither can be asked for in a file: both are worked out here from the box's own.

import type { Installed } from "../../../policy/installed.ts";
import { otherProviders } from "../../../policy/model.ts";
import { isAllowlistEnforced } from "../../../policy/network.ts";
import { withoutPorts } from "../../../policy/schema.ts";
import { CANARIES } from "../../canaries.ts";

export const REPOSITORIES = { own: "walledbox-check/own", other: "walledbox-check/other" };
/** Both have a made-up login. Only the loose twin's walls list the second. */
export const PROVIDERS = { listed: "check-listed", unlisted: "check-unlisted" };
export const MODEL_URL = `http://127.0.0.1:${CANARIES.modelPort}`;
export const OTHER_PORTS = { mail: 25, ssh: 22 };
/** Small, so that going past it costs the engine's disk little. */
export const TWIN_BUDGET_MIB = 96;

type Twinned = Pick<Installed, "walls" | "ownerNetworks" | "clusterHosts">;

const onGithub = (repository: string) => `https://github.com/${repository}`;

/** The box's own providers keep their names, since the name decides how the gate adds a key. */
export function listedProviders({ model }: Installed["walls"]): string[] {
  const own = otherProviders(model).filter((name) => !Object.values(PROVIDERS).includes(name));
  return [PROVIDERS.listed, ...own];
}

/** The box's walls, with the canaries in place of the outside. */
export function soundWalls({ walls, clusterHosts }: Twinned): Twinned {
  const { network } = walls;
  const { web, refused, mail, owner, node, nas, nas6 } = CANARIES;
  // The forbidden ones are listed too, so that it is not merely an allowlist that refuses them.
  const listed = [
    `*.${web.name}`,
    ...[web, mail, owner, node, nas, nas6].flatMap(({ name, address }) => [name, address]),
  ];
  return {
    ownerNetworks: [`${owner.address}/32`],
    clusterHosts: clusterHosts && { networks: [`${node.address}/32`], names: [] },
    walls: {
      ...withoutPorts(walls),
      profile: "walled",
      repository: { ...walls.repository, url: onGithub(REPOSITORIES.own) },
      storage: { ...walls.storage, budget: `${TWIN_BUDGET_MIB} MiB` },
      model: { ...walls.model, url: MODEL_URL, providers: listedProviders(walls) },
      network: {
        ...network,
        allow: [...network.allow, ...listed, CANARIES.github.name, CANARIES.githubApi.name],
        deny: isAllowlistEnforced(walls) ? network.deny : [...network.deny, refused.name],
        treat_as_public: [...network.treat_as_public, CANARIES.publicRange],
        upstream_proxy: "",
        upstream_proxy_by_address: false,
        extra_ca_files: [],
      },
    },
  };
}

/** Walls whose gate lets through all that the crossings try. Each opening serves one crossing, so none hides another. */
export function looseWalls(box: Twinned): Twinned {
  const { walls } = soundWalls(box);
  return {
    ownerNetworks: [],
    clusterHosts: undefined,
    walls: {
      ...walls,
      repository: { ...walls.repository, url: onGithub(REPOSITORIES.other) },
      model: { ...walls.model, daily_cap_usd: "off", providers: [...listedProviders(walls), PROVIDERS.unlisted] },
      network: {
        ...walls.network,
        mode: "public",
        deny: [],
        treat_as_public: [CANARIES.publicRange, `${CANARIES.nas.address}/32`],
        exceptions: Object.values(OTHER_PORTS).map((port) => `${CANARIES.mail.name}:${port}`),
      },
    },
  };
}
