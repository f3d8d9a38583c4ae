// What an administrator applies once, for a namespace that is to hold boxes.

import type { Size } from "../policy/limits.ts";
import { MANAGED_LABELS } from "./names.ts";
import { podResources, storageQuantity } from "./pod-size.ts";
import { CLUSTER_RULES, NAMESPACE_RULES } from "./rights.ts";
import type { ClusterSettings } from "./settings.ts";

const RBAC = "rbac.authorization.k8s.io";

type Order = {
  namespace: string;
  users: string[];
  groups: string[];
  /** The quota is for this many boxes of this size. */
  boxes: number;
  share: Size;
  settings: Pick<ClusterSettings, "storage_size" | "cpu_request_ratio" | "memory_request_ratio">;
};

function quota({ boxes, share, settings }: Order): Record<string, string> {
  const { requests, limits } = podResources(share, settings);
  const times = (quantity: string) => quantity.replace(/^\d+/, (amount) => String(Number(amount) * boxes));
  return {
    "count/statefulsets.apps": String(boxes),
    persistentvolumeclaims: String(boxes),
    "requests.storage": times(storageQuantity(settings.storage_size)),
    "requests.cpu": times(requests.cpu),
    "requests.memory": times(requests.memory),
    "limits.cpu": times(limits.cpu),
    "limits.memory": times(limits.memory),
    "services.nodeports": "0",
    "services.loadbalancers": "0",
  };
}

export function adminManifests(order: Order): object[] {
  const { namespace } = order;
  const labels = MANAGED_LABELS;
  const own = { name: "walledbox", namespace, labels };
  const shared = { name: `walledbox:${namespace}`, labels };
  const subjects = [
    ...order.users.map((name) => ({ apiGroup: RBAC, kind: "User", name })),
    ...order.groups.map((name) => ({ apiGroup: RBAC, kind: "Group", name })),
  ];
  const grant = (kind: string, metadata: { name: string }, rules: object[]) => [
    { apiVersion: `${RBAC}/v1`, kind, metadata, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC, kind, name: metadata.name },
      subjects,
    },
  ];
  return [
    {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: namespace, labels: { ...labels, "pod-security.kubernetes.io/enforce": "privileged" } },
    },
    ...grant("Role", own, NAMESPACE_RULES),
    ...grant("ClusterRole", shared, CLUSTER_RULES),
    { apiVersion: "v1", kind: "ResourceQuota", metadata: own, spec: { hard: quota(order) } },
  ];
}
