import { type Installed, installedSchema } from "./installed.ts";

/** A box's record, for tests. */
export function sampleInstalled(walls: object = {}, fields: object = {}): Installed {
  return installedSchema.parse({
    format: 1,
    name: "shop",
    walls,
    caps: { cpus: 1.5, memoryBytes: 1024 ** 3, processes: 200 },
    model: "opus",
    packages: [],
    ownerNetworks: [],
    extraCa: "",
    image: "walledbox:test",
    programs: { walledbox: "w", node: "n", agent: "a", gh: "g" },
    gateNetwork: "bridge",
    credentialsVolume: "walledbox-credentials",
    ...fields,
  });
}
