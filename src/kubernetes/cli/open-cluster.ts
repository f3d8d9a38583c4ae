import { readBoxFiles } from "../../config/box-files.ts";
import { certificatesIn, pathFrom } from "../../config/extra-ca.ts";
import type { Home } from "../../config/home.ts";
import { usageFailure } from "../../lib/failure.ts";
import { parseSize } from "../../lib/size.ts";
import type { Size } from "../../policy/limits.ts";
import { parseClusterAddress } from "../address.ts";
import { type Cluster, openCluster } from "../cluster.ts";
import { readNodes } from "../cluster-hosts.ts";
import { kubeconfigVariables } from "../kubectl.ts";
import { ARCHITECTURE_LABEL } from "../names.ts";
import { USUAL_SHARE } from "../pod-size.ts";
import { type ClusterSettings, readSettings } from "../settings.ts";

/** The namespace that `--on` names. */
export const clusterOn = (address: string): Cluster =>
  openCluster({ ...parseClusterAddress(address), variables: kubeconfigVariables(process.env) });

export function requireSettings(home: Home, cluster: Cluster): ClusterSettings {
  const settings = readSettings(home, cluster.access);
  if (settings) return settings;
  throw usageFailure(
    `${home.clusterSettings} has no settings for ${cluster.address}.`,
    `Add the line [clusters.${JSON.stringify(cluster.address)}] there, and under it registry = "HOST/PATH", a registry that you can push to and the cluster can pull from.`,
  );
}

export function readRegistryCa(home: Home, { registry_ca_file: file }: ClusterSettings): string {
  if (file === undefined) return "";
  const path = pathFrom(home.clusterSettings, file);
  try {
    return certificatesIn(path).join("");
  } catch {
    throw usageFailure(
      `registry_ca_file names ${path}, which is not a certificate file that can be read.`,
      `Correct it in ${home.clusterSettings}.`,
    );
  }
}

/** The size of a new box: that in the first of these folders that has a walls.toml. */
export function plannedShare(folders: string[]): Size {
  const limits = folders.map((folder) => readBoxFiles(folder).walls).find(Boolean)?.value.limits;
  return {
    cpus: limits?.cpus ?? USUAL_SHARE.cpus,
    memoryBytes: parseSize(limits?.memory ?? "") ?? USUAL_SHARE.memoryBytes,
  };
}

/** That of the nodes which the settings select. Where they differ, this machine's own is the easiest to build for. */
export async function chooseArchitecture(cluster: Cluster, { node_selector: selector }: ClusterSettings) {
  if (selector[ARCHITECTURE_LABEL]) return selector[ARCHITECTURE_LABEL];
  const nodes = ((await readNodes(cluster)) ?? []).map(({ metadata }) => metadata.labels);
  const selected = nodes.filter((labels) => Object.entries(selector).every(([key, value]) => labels[key] === value));
  // A pool that scales from zero has no node yet.
  const offered = (selected.length > 0 ? selected : nodes).map((labels) => labels[ARCHITECTURE_LABEL]);
  const liked = process.arch === "arm64" ? ["arm64", "amd64"] : ["amd64", "arm64"];
  return liked.find((architecture) => offered.includes(architecture)) ?? "amd64";
}
