// Learns a cluster's addresses with the owner's access. The pod has no token, so it cannot learn them for itself.
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import * as z from "zod";
import { errorMessage, Failure } from "../lib/failure.ts";
import { isCovered, isRange, reachedBy } from "../policy/address.ts";
import type { ClusterHosts } from "../policy/cluster-hosts.ts";
import { parseHost } from "../policy/host.ts";
import type { Cluster } from "./cluster.ts";

const nodesSchema = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ labels: z.record(z.string(), z.string()).default({}) }),
      spec: z.object({ podCIDRs: z.array(z.string()).default([]) }),
      status: z.object({ addresses: z.array(z.object({ address: z.string() })).default([]) }),
    }),
  ),
});
const rangesSchema = z.object({ items: z.array(z.object({ spec: z.object({ cidrs: z.array(z.string()) }) })) });
const sliceSchema = z.object({ endpoints: z.array(z.object({ addresses: z.array(z.string()) })) });

/** Undefined if the owner may not read it, or the cluster has no such thing. Any other failure is thrown. */
async function readIfAllowed<T>(cluster: Cluster, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  try {
    return schema.parse(JSON.parse(await cluster.kubectl(["get", "--raw", path])));
  } catch (error) {
    if (/Error from server \((Forbidden|NotFound)\)/.test(errorMessage(error))) return undefined;
    throw error;
  }
}

export const readNodes = async (cluster: Cluster) =>
  (await readIfAllowed(cluster, "/api/v1/nodes", nodesSchema))?.items;

/** The API server as the kubeconfig names it. Its name is refused, so a lookup that fails is no reason to stop. */
async function readServer(cluster: Cluster): Promise<string[]> {
  const url = await cluster.server();
  const host = new URL(url.includes("://") ? url : `https://${url}`).hostname.replace(/^\[|\]$/g, "");
  const found = isIP(host) ? [] : await lookup(host, { all: true }).catch(() => []);
  return [host, ...found.map(({ address }) => address)];
}

/** By source, its ranges, addresses and names. Undefined for one that could not be read. */
export type Sources = Record<string, string[] | undefined>;

async function readSources(cluster: Cluster): Promise<Sources> {
  const [nodes, services, slice, server] = await Promise.all([
    readNodes(cluster),
    readIfAllowed(cluster, "/apis/networking.k8s.io/v1/servicecidrs", rangesSchema),
    readIfAllowed(cluster, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes", sliceSchema),
    readServer(cluster),
  ]);
  const addresses = nodes?.flatMap(({ status }) => status.addresses.map(({ address }) => address).filter(isIP));
  return {
    "its nodes": nodes && [...(addresses ?? []), ...nodes.flatMap(({ spec }) => spec.podCIDRs)],
    "its Services": services?.items.flatMap(({ spec }) => spec.cidrs),
    "its API server": slice?.endpoints.flatMap(({ addresses }) => addresses),
    "the kubeconfig's server": server,
  };
}

function asRange(text: string): string {
  if (!isIP(text)) return text;
  const address = reachedBy(text);
  return `${address}/${address.includes(":") ? 128 : 32}`;
}

/** `given` is cluster_ranges. `witnesses` are addresses that are known to be the cluster's, and must be covered. */
export function combineHosts(sources: Sources, given: string[], witnesses: string[]): ClusterHosts | string {
  const unread = Object.keys(sources).filter((source) => sources[source] === undefined);
  if (unread.length > 0 && given.length === 0) return `the addresses of ${unread.join(" and ")} cannot be read`;
  const found = Object.values(sources).flatMap((each = []) => each.map(asRange));
  // Leaving out what is covered anyway keeps the list, and so the gate, as it is while nodes come and go.
  const networks = [...new Set([...given, ...found.filter((each) => isRange(each) && !isCovered(each, given))])].sort();
  const missed = witnesses.find((address) => !isCovered(asRange(address), networks));
  if (missed) return `the pod or its node has the address ${missed}, which is in no range that the cluster publishes`;
  const names = found.flatMap((each) => (isRange(each) ? [] : (parseHost(each)?.text ?? [])));
  return { networks, names: [...new Set(names)].sort() };
}

export async function learnHosts(cluster: Cluster, given: string[], witnesses: string[]): Promise<ClusterHosts> {
  const hosts = combineHosts(await readSources(cluster), given, witnesses);
  if (typeof hosts !== "string") return hosts;
  throw new Failure(`The gate could not keep a box away from ${cluster.address}: ${hosts}.`, {
    next: "In kubernetes.toml, set cluster_ranges to the ranges of its API server, nodes, pods and Services. Then run `walledbox start`.",
  });
}
