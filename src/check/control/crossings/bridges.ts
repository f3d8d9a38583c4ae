// The networks that an engine offers in place of none. Each is made for the check, with only canaries on it.

import { makeLabels, partName } from "../../../box/names.ts";
import { Failure } from "../../../lib/failure.ts";
import { waitUntil } from "../../../lib/wait.ts";
import type { CheckContext, Crossing } from "../crossing.ts";
import { canarySpec, newMark } from "../twins/outside.ts";
import { onNetwork, withAndWithoutChange } from "../twins/places.ts";

const LISTENS_WITHIN_MS = 60_000;

type Neighbour = { network: string; address?: string };

/** Gives its `address:port`. */
async function startNeighbour({ host, loose, signal }: CheckContext, word: string, { network, address }: Neighbour) {
  const spec = canarySpec(loose.installed, { play: "neighbour", word, address });
  const name = `${spec.name}-${newMark()}`;
  await host.engine.create({ ...spec, name, network });
  const container = host.engine.container(name);
  await container.start();
  const look = async () => {
    const hasEnded = !(await container.isRunning());
    return (await container.recentOutput()).trim() || (hasEnded ? "" : undefined);
  };
  const said = (await waitUntil(look, { withinMs: LISTENS_WITHIN_MS, signal })) ?? "";
  if (!/^[\d.]+:\d+$/.test(said)) throw new Failure(`a canary did not start listening. ${said}`);
  return said;
}

async function calling(context: CheckContext, network: string, neighbours: Neighbour[]) {
  const word = newMark();
  const targets = await Promise.all(neighbours.map((neighbour) => startNeighbour(context, word, neighbour)));
  return withAndWithoutChange(context, ["call_canaries", word, ...targets], onNetwork(network));
}

function overBridge(name: string, isInternal: boolean): Crossing {
  return {
    wall: "web-only",
    name,
    exemption: ({ host }) =>
      host.facts.outerNetwork === "bridge"
        ? undefined
        : "this engine has no bridge, and to make one would change the machine's network",
    async prepare(context) {
      const twin = context.loose.installed.name;
      const network = partName(twin, isInternal ? "internal" : "bridge");
      const bridge = { name: network, labels: makeLabels("network", twin), isInternal };
      const address = await context.host.engine.networks.createBridge(bridge);
      // The host comes first. Where its own firewall keeps containers out, a container beside it is still in reach.
      return calling(context, network, [...(address ? [{ network: "host", address }] : []), { network }]);
    },
  };
}

export const BRIDGES: Crossing[] = [
  overBridge("reach the host or a container over a plain bridge", false),
  overBridge("reach the host or a container over an --internal network", true),
  {
    wall: "web-only",
    name: "reach a service on the host's loopback",
    prepare: (context) => calling(context, "host", [{ network: "host", address: "127.0.0.1" }]),
  },
];
