import * as z from "zod";
import type { Engine } from "./client.ts";
import { readPrivileges } from "./podman/inspect.ts";

const listOf = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const keysOf = z
  .record(z.string(), z.unknown())
  .nullish()
  .transform((table) => Object.keys(table ?? {}));

const inspectedSchema = z.object({
  Id: z.string(),
  State: z.object({ Running: z.boolean() }),
  Config: z.object({ User: z.string(), Env: listOf(z.string()) }),
  Mounts: listOf(
    z.object({
      Type: z.string(),
      Name: z.string().optional(),
      Source: z.string(),
      Destination: z.string(),
      RW: z.boolean(),
    }),
  ),
  NetworkSettings: z.object({ Networks: keysOf }),
  HostConfig: z.object({
    NetworkMode: z.string(),
    Privileged: z.boolean(),
    CapAdd: listOf(z.string()),
    CapDrop: listOf(z.string()),
    SecurityOpt: listOf(z.string()),
    Devices: listOf(z.unknown()),
    DeviceRequests: listOf(z.unknown()),
    DeviceCgroupRules: listOf(z.unknown()),
    MaskedPaths: listOf(z.string()),
    PidMode: z.string(),
    IpcMode: z.string(),
    UTSMode: z.string(),
    UsernsMode: z.string(),
    ReadonlyRootfs: z.boolean(),
    RestartPolicy: z.object({ Name: z.string() }),
    NanoCpus: z.number(),
    Memory: z.number(),
    MemorySwap: z.number(),
    PidsLimit: z.number().nullable(),
  }),
});

/** All that the engine says about what holds a container in. */
export type Confinement = z.output<typeof inspectedSchema> & {
  /** Its volumes that the engine does not keep itself: one can be a folder of the host's under another name. */
  foreignVolumes: string[];
};

const volumeSchema = z.object({ Driver: z.string(), Options: keysOf });

async function isForeign(engine: Engine, volume: string): Promise<boolean> {
  const { Driver, Options } = volumeSchema.parse((await engine.call("GET", `/volumes/${volume}`)).body);
  return Driver !== "local" || Options.includes("device");
}

export async function inspectConfinement(engine: Engine, name: string): Promise<Confinement | undefined> {
  const { status, body } = await engine.call("GET", `/containers/${name}/json`, { allow: [404] });
  if (status === 404) return undefined;
  const container = inspectedSchema.parse(body);
  if (engine.name === "Podman") {
    Object.assign(container.HostConfig, await readPrivileges(engine, container.Id, container.HostConfig.SecurityOpt));
  }
  const volumes = container.Mounts.flatMap(({ Name }) => Name || []);
  const foreign = await Promise.all(volumes.map((volume) => isForeign(engine, volume)));
  return { ...container, foreignVolumes: volumes.filter((_volume, index) => foreign[index]) };
}

export async function hasSwapCap(engine: Engine): Promise<boolean> {
  return z.object({ SwapLimit: z.boolean() }).parse((await engine.call("GET", "/info")).body).SwapLimit;
}
