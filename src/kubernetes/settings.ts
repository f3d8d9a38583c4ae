import * as z from "zod";
import type { Home } from "../config/home.ts";
import { readToml } from "../config/toml-file.ts";
import { isRange } from "../policy/address.ts";
import { sizeSchema } from "../policy/limits.ts";
import { type ClusterAddress, formatClusterAddress, isClusterAddress } from "./address.ts";

const REGISTRY = /^(?=[^/]*[.:]|localhost)[a-z0-9.-]+(:\d+)?(\/[a-z0-9]+([._-]+[a-z0-9]+)*)*$/;
const ratio = z.number().gt(0, "must be more than 0").max(1, "must be at most 1");

const tolerationSchema = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: z.string().optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  tolerationSeconds: z.int().optional(),
});

export const clusterSettingsSchema = z.strictObject({
  registry: z.string().regex(REGISTRY, 'must be a registry and a path in it, such as "registry.example.com/team"'),
  insecure_registry: z.boolean().default(false),
  registry_ca_file: z.string().min(1).optional(),
  image_pull_secret: z.string().min(1).optional(),
  storage_class: z.string().min(1).optional(),
  storage_size: sizeSchema("5 GiB", "which the images and the programs need").default("50 GiB"),
  node_selector: z.record(z.string(), z.string()).default({}),
  tolerations: z.array(tolerationSchema).default([]),
  runtime_class_name: z.string().min(1).optional(),
  host_users: z.boolean().optional(),
  cpu_request_ratio: ratio.default(0.25),
  memory_request_ratio: ratio.default(1),
  cluster_ranges: z.array(z.string().refine(isRange, 'must be a range, such as "203.0.113.0/24"')).default([]),
});

export type ClusterSettings = z.output<typeof clusterSettingsSchema>;

export const clustersFileSchema = z.strictObject({
  format: z.literal(1).default(1),
  clusters: z
    .record(z.string().refine(isClusterAddress, "must be kube://CONTEXT/NAMESPACE"), clusterSettingsSchema)
    .default({}),
});

/** The owner's settings for each cluster, by its address. */
export function readAllSettings(home: Home): Record<string, ClusterSettings> {
  return readToml(home.clusterSettings, clustersFileSchema)?.value.clusters ?? {};
}

export function readSettings(home: Home, address: ClusterAddress): ClusterSettings | undefined {
  return readAllSettings(home)[formatClusterAddress(address)];
}
