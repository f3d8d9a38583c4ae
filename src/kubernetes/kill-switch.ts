// The kill switch of a namespace is a ConfigMap. It needs only the API server, and every machine sees the same one.
import { errorMessage, Failure } from "../lib/failure.ts";
import type { Cluster } from "./cluster.ts";
import { MANAGED_LABELS } from "./names.ts";

export const KILL_SWITCH = { name: "walledbox-kill-switch", key: "since" } as const;

const SWITCH = ["configmap", KILL_SWITCH.name, "--ignore-not-found", "-o", "name"];

async function isClusterKilled(cluster: Cluster): Promise<boolean> {
  return (await cluster.kubectl(["get", ...SWITCH])).trim() !== "";
}

export async function refuseWhileClusterKilled(cluster: Cluster): Promise<void> {
  if (!(await isClusterKilled(cluster))) return;
  throw new Failure(`The kill switch is on for ${cluster.address}, so nothing starts there.`, {
    next: "Run `walledbox release`, then `walledbox start`.",
  });
}

export async function turnSwitchOn(cluster: Cluster): Promise<void> {
  const configMap = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: KILL_SWITCH.name, labels: MANAGED_LABELS },
    data: { [KILL_SWITCH.key]: new Date().toISOString() },
  };
  await cluster.kubectl(["create", "-f", "-"], { input: JSON.stringify(configMap) }).catch(async (error) => {
    // A full quota is reported before the fact that it exists.
    if (!errorMessage(error).includes("Error from server") || !(await isClusterKilled(cluster))) throw error;
  });
}

/** Gives whether it was on. */
export async function turnSwitchOff(cluster: Cluster): Promise<boolean> {
  return (await cluster.kubectl(["delete", ...SWITCH, "--wait=false"])).trim() !== "";
}
