import * as z from "zod";
import type { Engine } from "./client.ts";

const listedSchema = z.object({
  Volumes: z.array(z.object({ Name: z.string(), Labels: z.record(z.string(), z.string()) })).nullable(),
});

/** Creates the volume, or adopts the one that has its name. */
export async function createVolume(engine: Engine, name: string, labels: Record<string, string>): Promise<void> {
  await engine.call("POST", "/volumes/create", { json: { Name: name, Labels: labels } });
}

/** Volumes that have a label (`key` or `key=value`). */
export async function listVolumes(engine: Engine, label: string) {
  const { body } = await engine.call("GET", "/volumes", { query: { filters: JSON.stringify({ label: [label] }) } });
  return listedSchema.parse(body).Volumes ?? [];
}

export async function removeVolume(engine: Engine, name: string): Promise<void> {
  await engine.call("DELETE", `/volumes/${name}`, { allow: [404] });
}
